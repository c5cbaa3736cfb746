"""What a replay's events become."""

import json
from dataclasses import replace

import pytest

from quarkmind.model.game.catalog import TYPES, UPGRADES
from quarkmind.model.game.topics import FRAMES
from quarkmind.model.record import Tick
from quarkmind.streams.sources.sc2.replay.file import read_recording
from quarkmind.streams.sources.sc2.replay.frames import frames, setup_for
from quarkmind.streams.sources.sc2.replay.tracker import (
    Appeared,
    Changed,
    Died,
    Finished,
    Stats,
    Transferred,
)
from tests.support.game.account import real_recording, sample_frames
from tests.support.game.replay_writer import sample_game, write_replay
from tests.support.needs import real_data

HOME, FAR = (10, 10), (100, 100)


def born(loop, tag, name, owner=1, ability=""):
    return Appeared(loop, (tag, 1), name, owner, HOME, True, ability)


def placed(loop, tag, name):
    return Appeared(loop, (tag, 1), name, 1, HOME, False)


def frames_of(*events):
    stats = [Stats(loop, 1, 50, 0, 0, 0, 2, 2, 14) for loop in (1, 5000)]
    start = [born(0, 1, "Hatchery"), born(0, 2, "Drone"), born(0, 3, "Drone")]
    ordered = sorted([*start, *stats, *events], key=lambda event: event.loop)
    recording = sample_game(events=ordered, loops=5000)
    found = frames(recording, setup_for(recording, recording.players[0].but(race="Zerg")))
    return {frame.loop: frame for frame in found}


def losses(found):
    return [(c.type, c.at_home) for frame in found.values() for c in frame.losses]


def test_a_drone_is_gone_from_the_moment_that_it_becomes_a_building():
    found = frames_of(
        placed(100, 4, "SpawningPool"), Finished(1140, (4, 1)), Died(1140, (2, 1), HOME)
    )
    assert (found[100].workers, found[100].pending) == (1, {"SpawningPool": 1})
    assert (found[1140].workers, found[1140].buildings["SpawningPool"]) == (1, 1)
    assert losses(found) == []


def test_a_cancelled_building_is_no_loss_and_gives_its_drone_back():
    found = frames_of(placed(100, 4, "Extractor"), Died(200, (4, 1), HOME, killing_player=1))
    assert (found[200].workers, found[200].pending) == (2, {})
    assert found[200].started["Extractor"] == 1
    assert losses(found) == []


@pytest.mark.parametrize(
    "hatching",
    [
        [Changed(1320, (4, 1), "Baneling")],
        [born(1320, 5, "Baneling"), Changed(1320, (4, 1), "Zergling"), Died(1320, (4, 1), HOME)],
    ],
    ids=["on the same tag", "by death and birth"],
)
def test_a_morph_is_a_start_and_no_loss(hatching):
    found = frames_of(born(500, 4, "Zergling"), Changed(1000, (4, 1), "BanelingCocoon"), *hatching)
    assert found[1000].units == {"Drone": 2}
    assert found[1000].started["Baneling"] == 1
    assert found[1320].units == {"Drone": 2, "Baneling": 1}
    assert found[5000].started["Zergling"] == 1
    assert losses(found) == []


def test_what_the_enemy_kills_is_a_loss_and_shows_the_killer():
    found = frames_of(
        born(10, 9, "VikingFighter", owner=2),
        Died(300, (2, 1), HOME, 2, (9, 1)),
        Died(400, (3, 1), FAR, 2, (9, 1)),
    )
    assert losses(found) == [("Drone", True), ("Drone", False)]
    assert found[300].enemies == ("Viking",)


def test_hallucinations_and_summons_are_never_counted():
    found = frames_of(
        born(100, 4, "Phoenix", ability="HallucinationPhoenix"),
        born(100, 5, "Broodling"),
        born(100, 6, "SomeNewEffect", ability="SomeNewSpell"),
        Died(200, (4, 1), HOME, 2),
    )
    assert all(frame.units == {"Drone": 2} for frame in found.values())
    assert losses(found) == []


def test_a_unit_counts_for_whoever_pays_its_supply_in_whatever_mode():
    found = frames_of(
        born(500, 4, "Roach"), Changed(600, (4, 1), "RoachBurrowed"), Transferred(700, (4, 1), 2)
    )
    assert 600 not in found
    assert "Roach" not in found[700].units


def test_a_trained_unit_is_started_its_build_time_before_its_birth():
    found = frames_of(born(1000, 4, "Roach"))
    assert found[1000 - TYPES["Roach"].time].started["Roach"] == 1


def test_a_recording_survives_being_written_as_a_replay(tmp_path):
    game = sample_game(name="저그짱")
    read = read_recording(write_replay(tmp_path / "game.SC2Replay", game))
    assert replace(read, id=game.id) == game


def test_the_topic_reads_back_frames_and_ticks():
    for record in (*(envelope.value for envelope in sample_frames()), Tick(at=5)):
        assert FRAMES.parse(record.to_json()) == record


def test_the_catalog_refers_only_to_itself():
    for item in (*TYPES.values(), *UPGRADES.values()):
        for name in {*item.needs, item.producer, item.morph_of} - {None, "Larva"}:
            assert TYPES[name].race == item.race


@pytest.mark.parametrize("name", [f"d0{n}" for n in range(1, 10)])
def test_frames_match_the_known_states_of_real_games(name):
    truth = json.loads(real_data("sc2/truth.json").read_text())[f"{name}.SC2Replay"]["players"]
    judged = json.loads(real_data("sc2/truth_types.json").read_text())
    recording = real_recording(name)
    assert [str(player.number) for player in recording.players] == list(truth)
    for player in recording.players:
        known = truth[str(player.number)]
        found = {str(f.loop): f for f in frames(recording, setup_for(recording, player))}
        assert (player.race, recording.results[player.number]) == (known["race"], known["result"])
        for loop, state in known["at"].items():
            frame = found[loop].model_dump()
            for group in ("units", "buildings"):
                frame[group] = {k: n for k, n in frame[group].items() if k in judged[group]}
            assert {field: frame[field] for field in state} == state
