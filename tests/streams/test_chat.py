"""What holds for any sequence of events."""

import tempfile
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quarkmind.model.chat.events import Reaction, Typing
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.provenance import Edit, Erase
from quarkmind.model.record import Tick
from quarkmind.model.topic import Envelope
from tests.support.chat import DM, GENERAL, LONELY, LOUNGE, THREAD, Server, answer, character

pytestmark = pytest.mark.slow

happenings = st.lists(
    st.tuples(
        st.sampled_from(["say", "mention", "mention", "mention", "bot", "reply", "other"]),
        st.sampled_from([0, 0.5, 2.5, 2.5, 7, 7, 31, 200, 5000]),
        st.sampled_from(["bo", "bo", "cy", "di"]),
        st.sampled_from([GENERAL, GENERAL, LOUNGE, THREAD, DM]),
        st.integers(0, 1000),
    ),
    min_size=20,
    max_size=70,
)


def events(chat, happenings):
    ids = ["1"]
    for kind, gap, who, channel, pick in happenings:
        chat.now += gap
        earlier, where = ids[pick % len(ids)], {"at": chat.at, "channel": channel.id}
        if kind == "other":
            yield [
                Edit(id=earlier, author=who, text="edited", **where),
                Erase(at=chat.at, messages=[earlier]),
                Erase(at=chat.at, authors=[who]),
                Typing(user=who, **where),
                Reaction(message=earlier, user=who, emoji="👍", **where),
            ][pick % 5]
            continue
        message = chat.message(
            "robot" if kind == "bot" else who,
            f"I really like topic{pick}",
            to=() if kind in ("say", "reply") else ["ada", "eve"][: 1 + pick % 2],
            channel=channel,
            bot=kind == "bot",
            reply_to=earlier if kind == "reply" else None,
        )
        ids.append(message.id)
        yield message
    yield Tick(at=chat.at + 3_600_000)


def cast(**fields):
    return [character(name, needs=LONELY, allow_bots=True, **fields) for name in ("Ada", "Eve")]


def run_stopping(home, happenings, stop):
    """Feed the events one record at a time, restarting wherever `stop` says so."""
    chat = Server(*cast(), home=home)

    def take(step):
        chat.replay.follow(chat.key)
        taken = step()
        if taken and stop():
            chat.runner.commit()
            chat.restart()
        return taken

    def settle():
        while take(lambda: chat.replay.step()):
            pass

    for event in events(chat, happenings):
        while take(lambda at=event.at: chat.replay.tick(at)):
            settle()
        take(lambda event=event: chat.runner.send(Envelope(EVENTS, chat.key, event)) or True)
        settle()
    chat.runner.commit()
    result = [(record.topic.name, record.payload) for record in chat.records], chat.rows()
    chat.close()
    return result


@given(
    happenings.map(lambda all: all[:25]),
    st.randoms(use_true_random=True),
    st.sampled_from([0.1, 1]),
)
@settings(max_examples=10)
def test_stopping_after_any_record_and_resuming_changes_nothing(happenings, chance, how_often):
    unbroken = run_stopping(None, happenings, stop=lambda: False)
    with tempfile.TemporaryDirectory() as home:
        assert run_stopping(Path(home), happenings, lambda: chance.random() < how_often) == unbroken
    assert "dead.letters" not in dict(unbroken[0])


@given(happenings, st.integers(1, 4), st.integers(1, 3), st.integers(1, 9))
def test_no_sequence_of_events_makes_it_exceed_a_limit(happenings, a_minute, a_person, lag):
    limits = {"answers_per_minute": a_minute, "answers_per_person": a_person, "backoff_seconds": 1}
    eager = lambda request: answer("send") if request.purpose == "decide" else None  # noqa: E731
    chat = Server(*cast(restraint=limits, channels=["general"]), script=eager)
    for number, event in enumerate(events(chat, happenings)):
        (chat.without_answers if number % lag else chat.send)(event)  # answers come late
    chat.wait(4000).close()

    assert chat.values("dead.letters") == []
    assert LOUNGE.id not in {action.channel for action in chat.actions}
    messages = {e.id: e for e in chat.values("chat.events") if e.type == "message"}
    askers = {seen.id: {messages[m].author.id for m in seen.asked} for seen in chat.observations}
    assert_spaced([action for action in chat.actions if action.need], most=1, seconds=30)
    for name in ("Ada", "Eve"):
        actions = [action for action in chat.actions if action.character == name]
        answers = [action for action in actions if not action.need]
        assert_spaced(answers, a_minute, 60)
        for person in ("bo", "cy", "di", "robot"):
            assert_spaced([a for a in answers if person in askers[a.id]], a_person, 60)
        assert_spaced([action for action in actions if action.need], most=1, seconds=300)
        assert all(b.at - a.at >= 30_000 for a, b in pairwise(actions) if b.need)

    turns = {}
    for record in (envelope.value for envelope in chat.records):
        if record is messages.get(getattr(record, "id", None)) and not record.author.bot:
            turns[record.channel.id] = 0
        elif any(record is action for action in chat.actions):
            turns[record.channel] = turns.get(record.channel, 0) + 1
            assert turns[record.channel] <= 3 or askers[record.id] - {"robot", "ada", "eve"}


def assert_spaced(actions, most, seconds):
    for first, one_too_many in zip(actions, actions[most:], strict=False):
        assert one_too_many.at - first.at >= seconds * 1000
