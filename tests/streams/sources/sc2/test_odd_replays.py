"""Replays that are not an ordinary game are read rightly, or refused by their cause."""

from dataclasses import replace

import pytest
from sc2reader import readers

from quarkmind.model.errors import InputError
from quarkmind.model.game.clock import game_time, loops
from quarkmind.model.record import DAY
from quarkmind.streams.sources.sc2.replay import file
from quarkmind.streams.sources.sc2.replay.file import LONGEST, read_recording
from quarkmind.streams.sources.sc2.replay.frames import envelopes, setup_for
from quarkmind.streams.sources.sc2.replay.lobby import Lobby, Seat, read_lobby
from quarkmind.streams.sources.sc2.replay.tracker import Appeared, Stats
from tests.support.game.account import Account
from tests.support.game.replay_writer import sample_game, write_replay

GAME = sample_game()
FIRST, SECOND = GAME.players


@pytest.fixture
def read(tmp_path):
    def read(stated_loops=None, **changes):
        path = tmp_path / "odd.SC2Replay"
        return read_recording(write_replay(path, replace(GAME, **changes), None, stated_loops))

    return read


def cut(loop):
    return {"loops": loop, "events": [event for event in GAME.events if event.loop <= loop]}


def with_first(*events):
    return sorted([*events, *GAME.events], key=lambda event: event.loop)


@pytest.mark.parametrize("stated", [2**32 - 40, 2**31, LONGEST * 2, 3 * GAME.loops])
def test_a_length_that_wrapped_or_outlasts_the_events_goes_by_the_events(read, stated):
    found = read(stated_loops=stated)
    assert (found.loops, found.began) == (GAME.loops, GAME.began)


def test_an_event_from_before_the_start_does_not_wrap_the_clock(read):
    early = Appeared(-5, (9000, 1), "MineralField", 0, (1, 1), True)
    found = read(events=[early, *GAME.events])
    assert (found.loops, found.events[1:]) == (GAME.loops, GAME.events)
    assert game_time(found.events[0].loop) == game_time(-5) == "0:00"


def test_a_date_that_cannot_be_right_does_not_outrank_every_later_game(read):
    assert read(began=900_000 * DAY).began == 0


def test_a_game_after_an_in_game_lobby_counts_from_its_own_start(read):
    wait, watcher = loops(75), SECOND.but(number=3, name="Caster", handle="1-S2-1-3")
    lobby = [Stats(1, number, 0, 0, 0, 0, 0, 0, 0) for number in (1, 2, 3)]
    found = read(
        loops=GAME.loops + wait,
        events=[*lobby, *(event._replace(loop=event.loop + wait) for event in GAME.events)],
        players=tuple(player.but(team=0) for player in (FIRST, SECOND, watcher)),
        results={**GAME.results, 3: "unknown"},
    )
    (review,) = Account().send(*envelopes(found, found.players[0])).values("sc2.reviews")
    (plain,) = Account().send(*envelopes(GAME, FIRST)).values("sc2.reviews")
    assert [player.name for player in review.setup.opponents] == ["Rival"]
    assert (review.loop, review.build, review.cause) == (plain.loop, plain.build, plain.cause)
    assert review.notes == ("The first 75 s were a lobby. Times count from the game's start.",)


@pytest.mark.parametrize("results", [{1: "win", 2: "loss"}, {1: "unknown", 2: "unknown"}])
def test_foes_that_a_lobby_lists_as_one_team_are_opponents(read, results):
    found = read(players=(FIRST, SECOND.but(team=FIRST.team)), results=results)
    assert setup_for(found, found.players[0]).matchup == "PvT"


def test_partners_in_archon_mode_are_not_taken_for_the_opponent(read, monkeypatch):
    seats = {0: Seat(0, 5, 4000), 1: Seat(2, None, None, leader=0), 2: Seat(1, 3, -36400)}
    monkeypatch.setattr(file, "read_lobby", lambda *_: Lobby(seats))
    found = read(players=(FIRST, FIRST.but(name="Partner", handle="1-S2-1-9"), SECOND))
    assert [(p.name, p.league, p.mmr) for p in found.players] == [
        ("Sample", 5, 4000),
        ("Rival", 3, None),
    ]
    assert "Archon mode" in found.notes[0]


@pytest.mark.parametrize(("commander", "co_op"), [(b"", False), (b"Artanis", True)])
def test_co_op_is_told_by_commanders_and_not_by_the_flag_for_versus_the_computer(
    monkeypatch, commander, co_op
):
    slot = {"user_id": None, "commander": commander}
    options = {"game_options": {"cooperative": not co_op}}
    lobby = {"user_initial_data": [], "lobby_state": {"slots": [slot]}, "game_description": options}
    monkeypatch.setattr(readers, "InitDataReader", lambda: lambda *_: lobby)
    assert read_lobby(b"", 80949).cooperative == co_op


def test_a_game_that_was_taken_up_from_its_replay_is_flagged(tmp_path):
    taken_up = b"\x04\xc0\xf5\x06Sample\x111-S2-1-1"
    found = read_recording(write_replay(tmp_path / "again.SC2Replay", GAME, actions=taken_up))
    (review,) = Account().send(*envelopes(found, found.players[0])).values("sc2.reviews")
    assert review.setup.resumed and "resumed from a replay" in review.notes[0]


def test_a_lobby_that_says_co_op_is_believed(read, monkeypatch):
    monkeypatch.setattr(file, "read_lobby", lambda *_: Lobby({}, cooperative=True))
    with pytest.raises(InputError, match="co-op mission"):
        read()


def given(name, count=1):
    return [Appeared(0, (9000 + n, 1), name, 1, (30, 30), True) for n in range(count)]


PEACE = cut(loops(300))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (cut(loops(30)), "lasted 30 s"),
        ({"results": {1: "win", 2: "win"}}, "allies with no opponent"),
        (
            PEACE | {"players": (FIRST, SECOND.but(team=0)), "results": {1: "loss", 2: "loss"}},
            "allies with no opponent",
        ),
        ({"events": with_first(*given("Carrier"))}, "more than one base and its workers"),
        ({"events": with_first(*given("Nexus"))}, "more than one base and its workers"),
        ({"events": with_first(*given("Probe", 20))}, "32 workers"),
        ({"events": with_first(Stats(0, 1, 5000, 5000, 0, 0, 12, 12, 15))}, "10,000 in the bank"),
        ({"events": with_first(Stats(LONGEST + 1, 1, 0, 0, 0, 0, 0, 0, 0))}, "past six hours"),
    ],
)
def test_what_is_no_standard_game_is_refused_by_its_cause(read, changes, cause):
    with pytest.raises(InputError, match=cause):
        read(**changes)


def test_a_game_of_two_minutes_is_flagged_and_sets_no_drills(read):
    found = read(**cut(loops(120)))
    (review,) = Account().send(*envelopes(found, found.players[0])).values("sc2.reviews")
    assert "too short to measure" in review.notes[0]
    assert review.cause and review.drills == ()
