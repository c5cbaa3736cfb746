import pytest

from quarkmind.model.chat.action_kinds import ACTION_KINDS, Kind
from quarkmind.model.chat.events import Join
from quarkmind.model.llm import Failure
from quarkmind.operators.chat.acting import SIGN
from tests.support.chat import GENERAL, answer, character


def ask(server, *answers):
    """Mention the character once; the model gives these answers to decisions, in turn."""
    script = iter(answers)
    chat = server(script=lambda r: next(script) if r.purpose in ("decide", "repair") else None)
    chat.say("bo", to="ada")
    return chat.wait()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (answer("reply", "Hi.", "100"), ("reply", "100", "Hi.")),
        (answer("send", "Hi.", "100"), ("send", None, "Hi.")),
        (answer("react", "👍🏽", "100"), ("react", "100", "👍🏽")),
        (answer("Reply", "Hi.", None), ("reply", "100", "Hi.")),
        (answer("reply", "Hi.", 100), ("reply", "100", "Hi.")),
        (f"Sure!\n```json\n{answer()}\n```\nAnything else?", ("reply", "100", "Hello.")),
        (f"<think>{{maybe}}</think>{answer()}", ("reply", "100", "Hello.")),
    ],
)
def test_an_answer_becomes_an_action(server, text, expected):
    (action,) = ask(server, text).actions
    assert (action.kind, action.target, action.text) == expected
    assert not action.stock


@pytest.mark.parametrize(
    "bad",
    [
        "Hello there!",
        "",
        '{"action": "reply", "text": "cut sh',
        '{"action": "reply", "text": "half an emoji \\ud83d"}',
        '{"a":' * 5000,
        answer("shout"),
        answer("reply", " "),
        answer("reply", "x" * 9000),
        answer("reply", target="999"),
        answer("react", "@everyone", "100"),
    ],
    ids=lambda text: text[:30],
)
def test_a_malformed_answer_gets_one_repair_and_is_never_posted(server, bad):
    assert [action.text for action in ask(server, bad, answer()).actions] == ["Hello."]
    chat = ask(server, bad, bad)
    assert ([a.text for a in chat.actions], chat.refused_by) == ([SIGN], ["model"])
    assert len(chat.requests("repair")) == 1


def test_a_failed_call_is_a_record_and_the_next_mention_is_answered(server):
    chat = ask(server, Failure(kind="provider", detail="overloaded"), answer())
    chat.say("bo", to="ada")
    assert chat.wait().values("chat.refusals")[0].reason == "overloaded"
    assert len(chat.posts) == 1


def test_the_model_cannot_choose_another_channel(server):
    (action,) = ask(server, answer("send", channel="11")).actions
    assert action.channel == GENERAL.id


def test_the_schema_offers_only_messages_that_were_shown(server):
    schema = ask(server, answer()).requests()[0].local_schema
    assert schema["properties"]["target"]["enum"] == ["100", "none"]


def test_with_no_model_a_stock_line_answers_and_says_so(server):
    chat = server()
    asked = chat.say("bo", to="ada")
    (action,) = chat.wait().actions
    assert (action.kind, action.target, action.stock) == ("reply", asked, True)
    assert len(chat.requests()) == 1


@pytest.mark.parametrize(("mode", "posts"), [("rehearsal", 1), ("as", 0)])
def test_posts_enter_the_channel_only_in_a_rehearsal(server, mode, posts):
    chat = server(mode=mode)
    chat.say("bo", to="ada")
    messages = [event for event in chat.wait().values("chat.events") if event.type == "message"]
    assert sum(message.author.id == "ada" for message in messages) == posts
    assert len(chat.posts) == 1


def test_a_new_action_kind_needs_only_its_entry(server, monkeypatch):
    monkeypatch.setitem(
        ACTION_KINDS, "pin", Kind(True, False, "why it is worth pinning", " pins {}")
    )
    chat = server(character(voice="Pins things."), script=lambda _: answer("pin", "A good tip."))
    asked = chat.say("bo", to="ada")
    assert [(action.kind, action.target) for action in chat.wait().actions] == [("pin", asked)]
    assert "why it is worth pinning" in chat.prompts()[0]
    assert "pin" in chat.requests()[0].answer_schema["properties"]["action"]["enum"]
    assert sum(event.type == "message" for event in chat.values("chat.events")) == 1  # no echo


def test_a_mention_that_overtakes_its_join_is_answered_and_an_older_one_is_not(server):
    chat = server()
    chat.key = "history:2"
    chat.say("cy", to="ada")
    chat.now += 1
    join = Join(at=chat.at, server=chat.key, character=character(), user="ada", mode="as")
    asked = chat.say("bo", "anyone there?", to="ada")
    chat.send(join).send(join).wait()
    assert [action.asked for action in chat.actions] == [(asked,)]
    assert "anyone there?" in chat.prompts()[0]


def test_choosing_not_to_answer_a_mention_is_recorded(server):
    chat = server(script=lambda _: answer("wait"))
    asked = chat.say("bo", to="ada")
    (refusal,) = chat.wait().values("chat.refusals")
    assert chat.actions == []
    assert (refusal.reason, refusal.messages, refusal.waits) == (
        "it chose not to answer",
        (asked,),
        False,
    )
