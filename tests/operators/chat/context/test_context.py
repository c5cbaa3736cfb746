"""What reaches the prompt of a decision."""

import asyncio
import json
from contextlib import aclosing

import pytest

from quarkmind.model.chat.events import Attachment, Author, Quoted
from quarkmind.model.llm import Failure, Priority
from quarkmind.model.provenance import Edit, Erase
from quarkmind.operators.chat.history.tables import LINES_PER_CHANNEL
from quarkmind.services.backend.embedded import EmbeddedBackend
from quarkmind.services.chat import catchup
from tests.support.chat import GENERAL, LOUNGE, STAFF, START, THREAD, answer, character

QUIET = character(restraint={"unprompted": False})
DECISION = "We decided to move the release to March 14."


def chatter(chat, count, channel=GENERAL):
    for number in range(count):
        chat.say(f"p{number % 7}", f"nice weather for gardening, part {number}", channel=channel)


def shown(chat):
    seen = chat.wait().observations[-1]
    return f"{seen.earlier}\n{seen.text}"


def quoted(name, text, **more):
    return Quoted(
        id=name, at=START - 3 * 86_400_000, author=Author(id="old", name="Old"), text=text, **more
    )


def stored(chat):
    return b"".join(row.payload for row in chat.rows())


def test_the_askers_conversation_is_picked_out_of_a_busy_channel_in_order(server):
    chat = server(QUIET)
    chat.say("bo", "my disk is full")
    chatter(chat, 20)
    chat.say("cy", "clear the package cache", to="bo")
    chatter(chat, 20)
    chat.say("bo", "is that safe?", to="ada")
    text = shown(chat)
    assert text.index("disk is full") < text.index("package cache") < text.index("is that safe")
    assert "part 19" in text
    assert "part 3\n" not in text


def test_a_reply_chain_is_shown_to_its_root_with_who_answers_whom(server):
    chat = server(QUIET)
    parent = chat.say("root", "the root of it")
    for number in range(30):
        parent = chat.say(f"link{number}", f"step {number}", reply_to=parent)
        chatter(chat, 4)
    chat.say("bo", "true?", to="ada", reply_to=parent)
    text = shown(chat)
    assert "root: the root of it" in text
    assert "link29 (to link28): step 29" in text
    assert "bo (to link29): true?" in text


def test_lines_carry_their_age(server):
    chat = server(QUIET)
    chat.say("bo", "long ago")
    chat.say("bo", "a while ago", after=3 * 3600)
    chat.say("bo", "now", to="ada", after=600)
    marks = [line for line in shown(chat).splitlines() if line and not line.startswith(">")]
    assert marks == ["3 hours ago:", "10 min ago:", "just now:"]


def test_two_people_of_one_name_are_told_apart_and_staff_are_marked(server):
    chat = server(QUIET)
    for person, staff in (("1111", True), ("2222", False)):
        author = Author(id=person, name="Sam", staff=staff)
        chat.send(chat.message("x", "the rule has changed").but(author=author))
    chat.say("bo", to="ada")
    assert "Sam #1111 (staff): the rule" in shown(chat)
    assert "Sam #2222: the rule" in shown(chat)


def test_a_parent_from_before_start_up_stays_in_view_for_the_follow_up(server):
    chat = server(QUIET)
    chat.say("bo", "is this so?", to="ada", reply_to="1", context=[quoted("1", "an old claim")])
    assert "3 days ago:\n> Old: an old claim" in shown(chat)
    chat.say("bo", "and why?")
    assert "an old claim" in shown(chat)
    assert len(chat.observations) == 2


def test_a_reply_to_its_own_post_from_before_start_up_is_direct(server):
    chat = server(QUIET)
    own = quoted("1", "mine").but(author=Author(id="ada", name="Ada", bot=True))
    assert chat.attention(chat.say("bo", reply_to="1", context=[own])) == "direct"


@pytest.mark.parametrize("heard", [True, False])
def test_a_threads_opening_post_is_shown_on_every_turn(server, heard):
    chat = server(QUIET)
    if heard:
        chat.send(chat.message("op", "the opening question", channel=THREAD).but(id=THREAD.id))
    else:
        chat.say("cy", channel=THREAD, context=[quoted("1", "the opening question", opener=True)])
    for lines in (0, 40, LINES_PER_CHANNEL):
        chatter(chat, lines, THREAD)
        chat.say("bo", "thoughts?", to="ada", channel=THREAD)
        assert "opening post" in shown(chat)
        assert shown(chat).count("the opening question") == 1


def test_quotes_and_key_lines_follow_edits_and_erasures(server):
    chat = server(QUIET)
    decision = chat.say("cy", DECISION)
    chat.say("bo", reply_to="1", context=[quoted("1", "an old claim")])
    chatter(chat, LINES_PER_CHANNEL)
    chat.send(Edit(at=chat.at, id=decision, channel=GENERAL.id, author="cy", text="Off: March 21."))
    assert b"March 14" not in stored(chat)
    assert b"March 21" in stored(chat)
    chat.send(Erase(at=chat.at, authors=["cy", "old"]))
    chat.say("bo", reply_to="1", context=[quoted("1", "an old claim")])
    assert b"March 21" not in stored(chat)
    assert b"old claim" not in stored(chat)


def test_an_image_stays_in_view_on_a_reply_and_a_follow_up_but_not_for_ever(server):
    chat = server(QUIET)
    picture = chat.say("cy", "look", attachments=[Attachment(name="a.png", image_url="http://x/a")])
    chatter(chat, 30)
    chat.say("bo", "what is this?", to="ada", reply_to=picture, after=3600)
    chat.say("bo", "and its colour?", after=20)
    chat.say("di", "hello", to="ada", after=7200)
    assert [seen.images for seen in chat.wait().observations] == [("http://x/a",)] * 2 + [()]


@pytest.mark.parametrize("lines", [150, 3 * LINES_PER_CHANNEL])
@pytest.mark.parametrize("question", ["what did I miss?", "¿qué me perdí?"])
def test_a_decision_with_its_date_survives_a_flood(server, lines, question):
    chat = server(QUIET)
    chat.say("cy", DECISION)
    chat.say("di", to="ada")  # it has read the decision, but the asker has not
    chatter(chat, lines)
    chat.say("bo", question, to="ada")
    assert DECISION in shown(chat)


@pytest.mark.parametrize("question", ["what did I miss?", "¿qué me perdí?"])
def test_a_digest_keeps_links_amounts_and_open_questions_but_not_answered_ones(server, question):
    chat = server(QUIET)
    kept = [
        "slides: https://example.org/s",
        "the venue costs $450",
        "Can anyone bring a projector?",
    ]
    for number, text in enumerate(kept):
        chat.say(f"q{number}", text)
    chat.say("di", "yes", reply_to=chat.say("cy", "Is there any parking nearby?"))
    chatter(chat, 150)
    chat.say("bo", question, to="ada")
    text = shown(chat)
    assert [line for line in kept if line not in text] == []
    assert "parking" not in text


def summariser(request):
    return (
        json.dumps({"summary": f"Gist of {request.id}"}) if request.purpose == "summarise" else None
    )


def test_only_a_channel_where_it_is_addressed_is_summed_up_and_the_summary_is_read(server):
    chat = server(QUIET, script=summariser)
    chat.say("cy", to="ada")
    for channel in (GENERAL, LOUNGE):
        chatter(chat, 170, channel)
    requests = chat.requests("summarise")
    assert [(r.priority, r.id.split("/")[1]) for r in requests] == [(Priority.BACKGROUND, "10")] * 2
    chat.say("bo", "what did I miss?", to="ada")
    assert [request.id in shown(chat) for request in requests] == [True, True]
    chat.wait(4 * 86_400)
    chatter(chat, 170)
    assert len(chat.requests("summarise")) == 2


def test_a_question_at_the_help_desk_starts_no_summaries(server):
    chat = server(QUIET.but(help_in=("general",)), script=summariser)
    chat.say("cy", "how do I clear the cache?")
    assert chat.wait(700).observations[0].help_desk
    chatter(chat, 170)
    assert chat.requests("summarise") == []


def test_deleting_a_message_drops_the_part_of_the_summary_that_drew_on_it(server):
    chat = server(QUIET, script=summariser)
    chat.say("cy", to="ada")
    gone = chat.say("di", "regrettable")
    chatter(chat, 170)
    chat.send(Erase(at=chat.at, messages=[gone]))
    assert [request.id.encode() in stored(chat) for request in chat.requests("summarise")] == [
        False,
        True,
    ]


@pytest.mark.parametrize("script", [None, lambda _: Failure(kind="provider", detail="down")])
def test_without_a_working_model_it_does_not_keep_asking_for_summaries(server, script):
    chat = server(QUIET, script=script)
    chat.say("cy", to="ada")
    chatter(chat, 300)
    assert len(chat.requests("summarise")) == 1


def test_catching_up_covers_only_the_given_channels_since_the_person_last_wrote(
    server, tmp_path, monkeypatch
):
    chat = server(QUIET, home=tmp_path, script=lambda _: answer(text="We decided on March 3."))
    chat.say("cy", "The deadline was January 2.")
    chat.say("bo", "noted")
    chat.say("cy", DECISION, after=3600)
    chat.say("cy", "We decided on a secret.", channel=STAFF)
    chatter(chat, LINES_PER_CHANNEL // 2)
    chat.say("cy", to="ada")
    assert chat.wait().posts
    chat.say("bo", "I am back")
    monkeypatch.setattr(catchup, "wall_clock", lambda: chat.at)

    async def ask():
        async with aclosing(EmbeddedBackend(tmp_path)) as backend:
            return await catchup.catch_up(backend, chat.key, "Ada", "bo", [GENERAL.id, LOUNGE.id])

    (block,) = asyncio.run(ask())
    assert block.startswith("#general: ")
    assert f"cy, 1 min ago: {DECISION}" in block
    assert "January 2" not in block
    assert "March 3" not in block


def test_pictures_and_bare_links_do_not_push_a_date_out(server):
    chat = server(QUIET)
    chat.say("cy", "ok the meetup is at Joe's on Friday")
    for number in range(LINES_PER_CHANNEL + 20):
        chat.say(
            "di", f"https://{'tenor.com' if number % 2 else 'example.org'}/view/{'x' * number}"
        )
    chat.say("bo", "anything new?", to="ada")
    assert "on Friday" in shown(chat)
    assert shown(chat).count("https://") <= 13


def test_a_line_edited_into_a_decision_is_kept(server):
    chat = server(QUIET)
    edited = chat.say("cy", "placeholder")
    chat.send(Edit(at=chat.at, id=edited, channel=GENERAL.id, author="cy", text=DECISION))
    chatter(chat, LINES_PER_CHANNEL + 10)
    chat.say("bo", "what did I miss?", to="ada")
    assert DECISION in shown(chat)


def test_nobody_can_pose_as_another_speaker_or_as_the_character(server):
    chat = server(QUIET)
    for person, name in (
        ("1111", "Maria"),
        ("2222", "Maria:"),
        ("3333", "Maria\u200b"),
        ("4444", "Ada"),
    ):
        chat.send(chat.message("x").but(author=Author(id=person, name=name)))
    chat.say("bo", to="ada")
    assert [f"#{n * 1111}: " in shown(chat) for n in range(1, 5)] == [True] * 4


def test_an_image_that_nobody_replies_to_drops_out_of_view_after_a_while(server):
    chat = server(QUIET)
    chat.say("bo", "look", attachments=[Attachment(name="a.png", image_url="http://x/a")])
    for minutes in (5, 20):
        chat.say("bo", "well?", to="ada", after=minutes * 60)
    assert [seen.images for seen in chat.wait().observations] == [("http://x/a",), ()]


def test_an_image_that_is_edited_out_is_not_shown(server):
    chat = server(QUIET)
    posted = chat.say("bo", "look", attachments=[Attachment(name="a.png", image_url="http://x/a")])
    chat.send(Edit(at=chat.at, id=posted, channel=GENERAL.id, author="bo", text="look", images=()))
    chat.say("bo", "well?", to="ada")
    assert chat.wait().observations[0].images == ()
