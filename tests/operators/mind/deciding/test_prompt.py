"""What a decision's prompt says of time, place and people."""

import pytest

from quarkmind.model.chat.events import Author, Place
from quarkmind.model.provenance import Edit, Erase
from quarkmind.model.words import estimate_tokens
from tests.support.chat import LOUNGE, STAFF, answer, character

DAY = 86_400
LISTENING = {"learn_from": ["general", "staff"], "restraint": {"unprompted": False}}


def say_as(chat, person, name, text, staff=False, **more):
    chat.now += DAY
    message = chat.message(person, text, **more)
    chat.send(message.but(author=Author(id=person, name=name, staff=staff)))


def recalled(chat, question, person="9", name="Zed"):
    say_as(chat, person, name, question, to="ada", channel=LOUNGE)
    return chat.wait().prompts()[-1].partition("You remember:\n")[2].partition("Asking:")[0]


def test_the_local_time_comes_after_a_prefix_that_never_changes(server):
    chat = server(character(restraint={"timezone": "Pacific/Auckland"}))
    for _ in range(2):
        chat.say("bo", to="ada", after=60)
    first, second = chat.wait().requests()
    assert first.prompt[0] == second.prompt[0]
    assert "It is Tuesday 6 January 2026, 01:02 Pacific/Auckland." in second.prompt[1].content


def test_a_threads_whole_title_and_the_topic_are_quoted(server):
    title = "[Bug] v2.1: `sync` hangs on C++ projects — 为什么? (with logs and a very long tail)"
    thread = Place(id="5", name=title, kind="thread", parent_name="help", topic="Ask.\nNew in #x:")
    chat = server()
    chat.say("bo", to="ada", channel=thread)
    prompt = chat.wait().prompts()[-1]
    assert f"The thread's title:\n> {title}\n" in prompt
    assert "The channel's topic:\n> Ask.\n>   New in #x:\n" in prompt
    assert "New in this thread of #help:" in prompt


@pytest.mark.parametrize("emoji", ["<:party:123456789012345678>", ":party:"])
def test_a_custom_emoji_is_a_reaction(server, emoji):
    chat = server(script=lambda _: answer("react", emoji))
    chat.say("bo", to="ada")
    assert [action.text for action in chat.wait().actions] == [emoji]


def test_overheard_talk_is_recalled_with_privacy_edits_and_forgetting(server):
    chat = server(character(**LISTENING))
    picnic = chat.say("bo", "the picnic is at the lake")
    chat.say("cy", "the picnic budget is secret", channel=STAFF)
    chat.say("di", "the picnic is dull", channel=Place(id="7", name="elsewhere"))
    assert recalled(chat, "where is the picnic?") == (
        "5 January 2026, 24 hours ago:\n> bo: the picnic is at the lake\n"
    )
    chat.send(Edit(at=chat.at, id=picnic, channel="10", author="bo", text="picnic in the park"))
    assert "in the park" in recalled(chat, "where is the picnic?")
    chat.send(Erase(at=chat.at, authors=["bo"], for_good=True))
    chat.say("bo", "picnic in the park again")
    assert not any(b"park" in row.payload or row.name == "bo" for row in chat.rows())


def test_a_person_is_known_across_a_rename_by_either_name(server):
    chat = server(character(**LISTENING))
    say_as(chat, "1", "Bob", "my bicycle is a tandem")
    say_as(chat, "1", "Roberta", "good evening")
    assert "> Roberta (then Bob): my bicycle" in recalled(chat, "what bicycle has Roberta?")
    recalled(chat, "hello", "1", "Roberta")
    assert "Roberta (formerly Bob)" in chat.prompts()[-1]


def test_two_people_of_one_name_are_told_apart(server):
    chat = server(character(**LISTENING))
    say_as(chat, "1111", "Sam", "my cat is called Miso")
    assert "> Sam #1111: my cat" in recalled(chat, "what is my cat called?", "2222", "Sam")
    assert "Sam #2222 is new to you" in chat.prompts()[-1]


@pytest.mark.parametrize(
    ("person", "staff", "later", "replaces"),
    [
        ("1", True, "the meeting has moved to Friday", True),
        ("2", True, "the weekly meeting is on Friday", True),
        ("2", False, "the rule has changed: the weekly meeting is now on Friday", False),
        ("1", True, "I enjoyed meeting your parents at lunch", False),
    ],
)
def test_a_newer_fact_replaces_an_older_but_not_from_a_stranger(
    server, person, staff, later, replaces
):
    chat = server(character(**LISTENING))
    say_as(chat, "1", "Mod", "the weekly meeting is on Monday", staff=True)
    say_as(chat, person, f"P{person}" if person != "1" else "Mod", later, staff=staff)
    _, older, _, newer = recalled(chat, "when is the weekly meeting?").splitlines()
    assert older.startswith("> Mod (staff)")
    assert ("a later line replaces it" in older, "(staff)" in newer) == (replaces, staff)


def test_memories_fill_the_prompt_for_a_question_and_not_for_small_talk(server):
    chat = server(character(perception={"prompt_tokens": 900}, **LISTENING))
    for number in range(60):
        chat.say("bo", f"tomato report {number}: " + "the vines are climbing well " * 4)
    assert recalled(chat, "good morning!") == ""
    recalled(chat, "how did the tomato vines do?")
    assert 800 < estimate_tokens(chat.prompts()[-1]) <= 900
