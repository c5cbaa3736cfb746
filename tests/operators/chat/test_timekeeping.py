"""A wrong clock, anywhere, does not silence a live server."""

import pytest

from quarkmind.model.chat.events import Join, Reaction, Typing
from quarkmind.model.provenance import Erase
from quarkmind.model.record import DAY, MINUTE, Tick
from quarkmind.runtime import engine
from tests.support.chat import GENERAL, LONELY, LOUNGE, character, seconds

YEAR = 365 * DAY


@pytest.fixture
def live(server, monkeypatch):
    def make(*cast, max_skew=5, **options):
        monkeypatch.setattr(engine, "wall_clock", lambda: made[0].at if made else 2**52)
        made.append(
            server(*cast, key="1", mode="live", script=lambda _: None, max_skew=max_skew, **options)
        )
        return made[0]

    made = []
    return make


WRONG = {
    "a year ahead": lambda c: c.message("cy").but(at=c.at + YEAR),
    "in microseconds": lambda c: c.message("cy").but(at=c.at * 1000),
    "ingested ahead": lambda c: c.message("cy", ingested=c.at + 10 * MINUTE),
    "tick": lambda c: Tick(at=c.at + DAY),
    "join": lambda c: Join(
        at=c.at + DAY, server="1", character=character(), user="ada", mode="live"
    ),
    "typing": lambda c: Typing(at=c.at + DAY, channel=GENERAL.id, user="cy"),
    "reaction": lambda c: Reaction(at=c.at + DAY, message="1", channel="10", user="cy", emoji="x"),
    "erasure": lambda c: Erase(at=c.at + DAY, authors=["bo"]),
}


@pytest.mark.parametrize("wrong", WRONG)
def test_a_mention_after_a_record_from_the_future_is_answered_on_time(live, wrong):
    chat = live()
    chat.without_answers(record := WRONG[wrong](chat))
    asked = chat.say("bo", to="ada")
    assert [(action.target, seconds(action)) for action in chat.wait(2).actions] == [(asked, 3)]
    (skew,) = chat.values("chat.skews")
    assert (skew.source, skew.ahead >= 10 * MINUTE) == (record.type, True)


def test_a_mention_through_a_fast_gateway_is_itself_answered_and_the_skew_recorded_once(live):
    chat = live()
    asked = [chat.say(who, to="ada", ingested=chat.at + DAY, after=10) for who in ("bo", "cy")]
    assert [action.target for action in chat.wait(2).actions] == asked
    assert len(chat.values("chat.skews")) == 1


def test_without_skew_the_runners_clock_changes_nothing(live, server):
    bounded, free = live(), server(key="1", mode="live", script=lambda _: None)
    for chat in (bounded, free):
        chat.say("bo", to="ada", ingested=chat.at + 4000)
        chat.wait(600)
    assert [r.payload for r in bounded.records] == [r.payload for r in free.records]


def test_a_clock_that_was_stored_wrong_is_healed(live, tmp_path):
    chat = live(
        character(needs=LONELY, restraint={"answers_per_person": 1}), max_skew=None, home=tmp_path
    )
    chat.now += YEAR / 1000
    for _ in range(7):
        chat.say("bo", to="ada")
    chat.wait(120)
    chat.now, chat._max_skew, before = 10, 5, len(chat.actions)
    chat.restart()
    asked = chat.say("bo", to="ada")
    for seconds_later in (2, *[60] * 120):
        chat.wait(seconds_later)
    answer, *later = chat.actions[before:]
    assert (answer.target, seconds(answer)) == (asked, 13)
    assert [action for action in later if action.need]  # its needs and pacing work again too
    assert [skew.source for skew in chat.values("chat.skews")] == ["stored clock"]


def test_a_slow_clock_changes_no_memory_and_weakens_no_erasure(live):
    chat = live()
    chat.say("bo", "my dog is Rex", to="ada")
    chat.wait(5).send(secret := chat.message("cy", "my secret", to="ada"))
    chat.wait(5).send(Erase(at=chat.at, authors=["cy"]))
    remembered = {row for row in chat.rows() if row.table == "mind.memories"}
    right, chat.now = chat.now, chat.now - YEAR / 1000
    chat.say("bo")
    chat.now = right + 30
    chat.send(secret.but(channel=LOUNGE, id="9999", ingested=chat.at))
    assert "stored clock" in [skew.source for skew in chat.values("chat.skews")]
    assert remembered and remembered <= {*chat.rows()}
    assert [row.table for row in chat.rows() if b"my secret" in row.payload] == []
