"""Several characters in one server, and one character in several."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarkmind.model.chat.events import Leave
from quarkmind.operators.chat.history.tables import History
from quarkmind.operators.mind.memory.recall import recall
from quarkmind.operators.mind.memory.tables import Memories
from quarkmind.runtime.embedded.session import open_replay
from quarkmind.runtime.settings import Settings
from quarkmind.streams.sources.exports.history import history_envelopes
from quarkmind.streams.sources.exports.reading import read_exports
from tests.support.chat import GENERAL, LONELY, LOUNGE, STAFF, Server, answer, character
from tests.support.needs import real_data

pytestmark = pytest.mark.slow

NAMES = ("Ada", "Eve", "Ivy")


def test_only_the_one_addressed_answers(server):
    chat = server(*map(character, NAMES))
    chat.say("bo", to="eve")
    assert [request.account for request in chat.wait().requests()] == ["Eve"]


def test_the_floor_goes_to_need_and_interest_before_any_model_call(server):
    def first_to_speak(*cast):
        chat = server(*cast)
        chat.say("bo", "anyone here play chess?")
        return [request.account for request in chat.wait(90).requests()]

    keen = character("Eve", needs={"social": 5}, interests=["chess"])
    assert first_to_speak(character(needs=LONELY), keen) == ["Eve"]
    assert first_to_speak(character(needs={"social": 20}), character("Eve", needs=LONELY)) == [
        "Eve"
    ]


def test_one_message_through_two_gateways_counts_once(server):
    chat = server(character(), character("Eve"))
    message = chat.message("bo", to=["ada", "eve"])
    for gateway in ("Ada", "Eve", "Ada", "Eve"):
        chat.send(message.but(seen_by=gateway))
    assert chat.runner.tables(History, chat.key).channels[GENERAL.id].count == 1
    assert sorted(action.character for action in chat.wait().actions) == ["Ada", "Eve"]


def test_characters_banter_within_the_bot_turn_limit(server):
    chat = server(character(), character("Eve"), mode="as")
    chat.say("bo", to="ada")
    for turn in range(10):
        speaker, listener = ("ada", "eve") if turn % 2 == 0 else ("eve", "ada")
        chat.say(speaker, to=[speaker, listener], bot=True, after=30)
    assert [action.character for action in chat.actions] == ["Ada", "Eve", "Ada"]


def test_a_character_that_leaves_is_silent_and_returns_with_its_memory(server):
    chat = server()
    chat.say("bo", "I keep bees", to="ada")
    chat.wait().send(Leave(at=chat.at, character="Ada"))
    chat.say("bo", to="ada")
    assert len(chat.wait(86_400).actions) == 1
    chat.join(character()).say("bo", "about my bees", to="ada", channel=LOUNGE)
    assert "I keep bees" in chat.wait().prompts()[-1]


def test_three_characters_share_a_real_log():
    def rehearse(*names):
        records = []
        cast = [character(name, needs=LONELY) for name in names]
        with (
            read_exports([real_data("chat/2016-12-19_20.json")]) as spool,
            open_replay(Settings(), records.extend) as replay,
        ):
            replay.run(history_envelopes(spool, cast))
        calls = sum(
            getattr(r.value, "purpose", 0) == "decide" and r.topic.name == "llm.requests"
            for r in records
        )
        return [r.value for r in records if r.topic.name == "chat.actions"], calls

    actions, calls = rehearse(*NAMES)
    assert {action.character for action in actions} == set(NAMES)
    assert all(action.need for action in actions)  # none is an answer to another character
    assert all(b.at - a.at >= 30_000 for a, b in pairwise(actions))
    assert calls < sum(rehearse(name)[1] for name in NAMES)


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["history:1", "history:2"]),
            st.sets(st.sampled_from(NAMES), min_size=1),
            st.sampled_from(NAMES),
            st.sampled_from([GENERAL, STAFF]),
            st.sampled_from([1, 30, 900]),
        ),
        min_size=4,
        max_size=14,
    )
)
def test_a_marker_reaches_only_those_who_could_see_its_message(tellings):
    def model(request):
        """Keeps all it is shown, but posts none of it."""
        shown = request.prompt[-1].content.replace('"', "").replace("\n", " ")
        markers = " ".join({word for word in shown.split() if word.startswith("marker")})
        kept = {
            "decide": answer("send", remember=markers),
            "reflect": f'{{"insights": ["{markers}"]}}',
        }
        return kept.get(request.purpose)

    chat, entitled = Server(script=model), set()
    for chat.key in ("history:1", "history:2"):
        for name in NAMES:
            chat.join(character(name, needs=LONELY))
    for number, (chat.key, sees, asked, channel, gap) in enumerate(tellings):
        chat.now += gap
        message = chat.message(
            "bo", f"my secret is marker{number}x", to=asked.lower(), channel=channel
        )
        for name in sorted(sees):
            chat.send(message.but(seen_by=name))
            entitled.add((chat.key, name, number))
    for chat.key in ("history:1", "history:2"):
        chat.wait(900).say("bo", "what is my secret?", to=[n.lower() for n in NAMES], channel=STAFF)
        chat.wait(900)

    known = [
        (r.key, r.value.account, r.payload) for r in chat.records if r.topic.name == "llm.requests"
    ]
    for key in ("history:1", "history:2"):
        for name in NAMES:
            found = recall(chat.runner.tables(Memories, key).memories, name, "my secret", None, 99)
            known += [(key, name, memory.to_json()) for _, memory in found]
            known += [
                (key, name, r.payload) for r in chat.rows() if r.key == key and name in r.name
            ]
    reached = {(k, n, i) for k, n, text in known for i in range(14) if b"marker%dx" % i in text}
    assert reached <= entitled
    assert reached >= {(key, to, n) for n, (key, sees, to, *_) in enumerate(tellings) if to in sees}
    for row in chat.rows():
        told = {n for n in range(14) if b"marker%dx" % n in row.payload}
        assert all(tellings[n][0] == row.key for n in told)
    assert chat.values("dead.letters") == []
    chat.close()


@pytest.mark.parametrize("gateways", [("Ada", "Eve"), ("Eve", "Ada")])
def test_who_answers_does_not_depend_on_which_gateway_is_first(server, gateways):
    chat = server(character(), character("Eve"))
    for text, to in (("what do you think of Eve?", "ada"), ("and why?", ())):
        message = chat.message("bo", text, to=to)
        for gateway in gateways:
            chat.send(message.but(seen_by=gateway))
        chat.wait()
    assert [request.account for request in chat.requests()] == ["Ada", "Ada"]
