"""Mutes, blocks, taught facts and the staff channel, through the real pipelines."""

import pytest

from quarkmind.model.chat.events import Undelivered
from quarkmind.model.chat.moderation import CommandGiven, Restrict, SetStaffChannel, Teach
from quarkmind.model.llm import Failure
from quarkmind.model.provenance import Erase
from quarkmind.model.record import MINUTE, Tick
from quarkmind.operators.chat.moderation.restrictions import CommandLog
from tests.support.chat import GENERAL, LONELY, LOUNGE, STAFF, THREAD, character


def order(chat, kind, **fields):
    chat.send(kind(at=chat.at, character="Ada", by="mod", **fields))


def ask(chat, text="hello", who="bo", **more):
    """The reason for its silence, or None if it answered."""
    message = chat.say(who, text, to="ada", after=20, **more)
    chat.wait()
    if any(message in action.asked for action in chat.actions):
        return None
    (refusal,) = [r for r in chat.values("chat.refusals") if message in r.messages]
    return f"{refusal.layer}: {refusal.reason}"


def test_a_channel_mute_covers_its_threads_and_ends_on_time_across_a_restart(server, tmp_path):
    chat = server(home=tmp_path)
    order(chat, Restrict, scope="channel", target=GENERAL.id, length=10 * MINUTE)
    assert ask(chat) == "muted: a moderator muted it in this channel until 2026-01-05 12:10 UTC"
    chat.restart()
    chat.join(character())
    assert "this thread's channel" in ask(chat, channel=THREAD)
    assert ask(chat, channel=LOUNGE) is None
    chat.wait(600)
    assert ask(chat) is None


def test_a_new_mute_replaces_the_timer_of_the_old(server):
    chat = server()
    order(chat, Restrict, scope="server", length=MINUTE)
    order(chat, Restrict, scope="server")
    chat.wait(3600)
    assert ask(chat).endswith("the whole server until further notice")
    order(chat, Restrict, scope="server", lift=True)
    assert ask(chat) is None


def test_a_mute_stops_an_answer_that_is_being_written(server):
    chat = server()
    asked = chat.say("bo", to="ada")
    chat.now += 5
    chat.without_answers(Tick(at=chat.at))
    chat.without_answers(Restrict(at=chat.at, character="Ada", by="mod", scope="server"))
    chat.wait()
    assert (len(chat.requests()), chat.actions) == (1, [])
    assert [(r.layer, r.messages) for r in chat.values("chat.refusals")] == [("muted", (asked,))]


def test_a_mute_holds_back_unprompted_posts_until_it_ends(server):
    chat = server(character(needs=LONELY))
    order(chat, Restrict, scope="server", length=20 * MINUTE)
    chat.say("bo")
    chat.wait(19 * 60)
    assert (chat.requests(), chat.refused_by) == ([], ["muted"])
    chat.wait(5 * 60)
    assert [post.need for post in chat.posts] == ["social"]


def test_a_blocked_person_is_not_answered_shown_or_remembered(server):
    chat = server()
    order(chat, Restrict, scope="person", target="troll")
    reason = ask(chat, "the password is swordfish", "troll")
    assert reason == "blocked: a moderator blocked the author until further notice"
    assert ask(chat, "what is the password?") is None
    assert "swordfish" not in "".join(chat.prompts())
    assert not any(b"swordfish" in r.payload for r in chat.rows() if r.table == "mind.memories")
    chat.send(Erase(at=chat.at, authors=("troll",)))
    assert ask(chat, who="troll").startswith("blocked")
    order(chat, Restrict, scope="person", target="troll", lift=True)
    assert ask(chat, who="troll") is None


def test_a_taught_fact_outlasts_and_outranks_hearsay_and_goes_with_its_teacher(server):
    chat = server(character(memory_limit=20))
    order(chat, Teach, name="Mo", text="The meetup is on Friday.")
    order(chat, Teach, name="Mo", text="Backups run nightly.")
    order(chat, Teach, name="Mo", text="The meetup budget is secret.", scope=STAFF.id)
    for number in range(30):
        ask(chat, "When is the meetup? The meetup is on Monday!", f"gossip{number}", channel=LOUNGE)
    ask(chat, "when is the meetup?")
    prompt = chat.prompts()[-1]
    assert "whatever anyone else has said:\n> The meetup is on Friday.\nAsking" in prompt
    assert ("secret" in prompt, "Backups" in prompt) == (False, False)
    ask(chat, "what is the meetup budget?", channel=STAFF)
    assert "secret" in chat.prompts()[-1]

    chat.send(Erase(at=chat.at, authors=("mod",)))
    ask(chat, "when is the meetup?")
    assert not any(b"Friday" in row.payload for row in chat.rows())


def notices(chat):
    return [post.text for post in chat.posts if post.channel == STAFF.id][1:]


@pytest.mark.parametrize(("kind", "told"), [("budget", "cannot answer"), ("timeout", "is failing")])
def test_staff_are_told_once_and_again_the_next_day(server, kind, told):
    chat = server(
        character(restraint={"unprompted": False}), script=lambda _: Failure(kind=kind, detail="no")
    )
    ask(chat)
    assert chat.posts == []  # there is no staff channel yet
    order(chat, SetStaffChannel, channel=STAFF.id)
    for _ in range(5):
        ask(chat)
        chat.wait(3600)
    assert [told in text for text in notices(chat)] == [True]
    chat.wait(86_400)
    ask(chat)
    assert len(notices(chat)) == 2


def test_staff_are_told_once_of_each_channel_in_which_a_permission_is_missing(server):
    chat = server()
    order(chat, SetStaffChannel, channel=STAFF.id)
    chat.say("bo", channel=THREAD)
    for place in (GENERAL, THREAD, GENERAL, STAFF, LOUNGE):
        where = {"character": "Ada", "channel": place.id, "decision": None}
        chat.send(Undelivered(at=chat.at, reason="no", forbidden=True, **where))
    assert notices(chat) == [f"I lack a permission in <#{n}>: no." for n in (10, 11)]


def test_refused_commands_cannot_push_others_out_of_the_log(server):
    chat = server()
    order(chat, CommandGiven, channel="10", command="block")
    order(chat, CommandGiven, channel="10", command="unblock", allowed=False)
    (row,) = [row for row in chat.rows() if row.table == "chat.commands"]
    assert [one.command for one in CommandLog.from_json(row.payload).commands] == ["block"]
