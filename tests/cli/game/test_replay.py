"""`coach replay`, `coach drills` and `coach trust`, as a player runs them."""

import json
import time
from dataclasses import replace

import pytest

from quarkmind.model.errors import InputError
from quarkmind.model.record import DAY, HOUR
from quarkmind.streams.sources.sc2.replay.file import MOST_BYTES
from quarkmind.streams.sources.sc2.replay.frames import replay_envelopes
from tests.support.cli import quarkmind
from tests.support.game.replay_writer import sample_game, write_replay
from tests.support.needs import real_data


@pytest.fixture
def game(tmp_path):
    return write_replay(tmp_path / "game.SC2Replay", sample_game())


def test_a_review_is_a_timeline_with_verdicts_costs_and_drills(game):
    run = quarkmind("coach", "replay", game, "--coach", "Commander")
    assert run.status == 0
    for words in ("Victory at 8:10", "Commander", "✓ endorsed", "✗ challenged", "Endorsed means"):
        assert words in run.stdout
    order = ("Why you won", "Builds", "Your measures", "Coach:", "What cost you", "Drills for your")
    assert sorted(order, key=run.stdout.index) == list(order)
    assert "Reviewing Sample, the first player" in run.stderr
    assert "Nothing was kept" in run.stderr


def test_json_gives_every_topic_and_is_the_same_each_time(game):
    run = quarkmind("coach", "replay", game, "--player", "sample", "--json")
    topics = {record["topic"] for record in run.records}
    assert {"sc2.frames", "sc2.moments", "llm.requests", "sc2.advice", "sc2.outcomes"} <= topics
    assert {record["key"] for record in run.records} == {"1-S2-1-1"}
    assert [result["result"] for result in run.values("sc2.results")] == ["win"]
    assert quarkmind("coach", "replay", game, "--player", 1, "--json").stdout == run.stdout


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.unlink(), "no such file"),
        (lambda path: path.write_bytes(b""), "empty"),
        (lambda path: path.write_text("<html>"), "not a StarCraft II replay"),
        (lambda path: path.write_bytes(path.read_bytes()[:1500]), "cut short"),
        (lambda path: write_replay(path, sample_game(), b"\x03\x00\x09"), "damaged"),
        (lambda path: write_replay(path, sample_game(), b""), "no tracker events"),
        (lambda path: write_replay(path, sample_game(), bytes(MOST_BYTES + 1)), "limit"),
        (lambda path: write_replay(path, sample_game(events=sample_game().events[:1])), "standard"),
    ],
)
def test_a_bad_file_is_refused_by_its_cause(game, spoil, cause):
    spoil(game)
    with pytest.raises(InputError, match=f"game.SC2Replay: .*{cause}"):
        replay_envelopes(game, None)


def test_an_unknown_player_is_answered_with_the_players(game):
    run = quarkmind("coach", "replay", game, "--player", "Serral")
    run.refused(game, "Serral", "1 Sample (Protoss), 2 Rival (Terran)")


def test_a_real_replay_from_before_tracker_events_is_refused():
    quarkmind("coach", "replay", real_data("sc2/d10.SC2Replay")).refused("no tracker events")


def test_two_players_of_one_name_need_a_number(tmp_path):
    twins = write_replay(tmp_path / "twins.SC2Replay", sample_game(name="IlIl", opponent="IlIl"))
    with pytest.raises(InputError, match="several players"):
        replay_envelopes(twins, "IlIl")
    assert next(iter(replay_envelopes(twins, "2"))).key == "1-S2-1-2"


def test_a_folder_is_reviewed_in_order_of_play_past_a_bad_file(tmp_path):
    for name, day in (("a", 3), ("c", 1), ("deeper/d", 2)):
        played = sample_game(name="저그짱", opponent_account=10 + day, began=day * DAY)
        write_replay(tmp_path / f"{name}.SC2Replay", played)
    (tmp_path / "b.SC2Replay").write_bytes(b"MPQ\x1b and no more")
    run = quarkmind("coach", "replay", tmp_path, "--json")
    assert [briefing["at"] // DAY for briefing in run.values("sc2.briefings")] == [1, 2, 3]
    assert [len(review["trend"]) for review in run.values("sc2.reviews")] == [1, 2, 3]
    assert "b.SC2Replay: the replay is cut short" in run.stderr
    assert "Reviewing 저그짱, who is in most of these replays" in run.stderr


def test_a_large_folder_gives_what_its_games_give_a_few_at_a_time(tmp_path):
    (folder := tmp_path / "games").mkdir()
    games = [
        write_replay(folder / f"{n}.SC2Replay", sample_game(opponent_account=10 + n, began=n * DAY))
        for n in range(1, 10)
    ]
    write_replay(games[5], replace(sample_game(began=6 * DAY), events=[]))  # only its header reads

    def reviewed(home, *paths):
        run = quarkmind("coach", "replay", *paths, "--json", "--home", tmp_path / home)
        reviews = [json.loads(line) for line in run.stdout.splitlines() if '"sc2.reviews"' in line]
        return [(one["value"]["game"], one["value"]["trend"]) for one in reviews], run.stderr

    whole, notes = reviewed("a", folder)
    assert whole == reviewed("b", *games[:5])[0] + reviewed("b", *games[5:])[0]
    assert len(whole) == 8
    assert "6.SC2Replay: it has no tracker events" in notes


def test_a_bad_file_that_was_named_fails_the_run_after_the_rest(game, tmp_path):
    run = quarkmind("coach", "replay", tmp_path / "gone.SC2Replay", game)
    assert run.status == 2 and "gone.SC2Replay" in run.stderr and "Victory" in run.stdout


def test_drills_lead_from_one_game_to_the_next_and_into_trust(game, tmp_path):
    home = ("--home", tmp_path / "home")
    assert "No games are on record" in quarkmind("coach", "drills", *home).stderr
    quarkmind("coach", "replay", game, "--coach", "mentor", *home)
    drills = quarkmind("coach", "drills", "--json", *home).values("sc2.drills")
    assert f"□ {drills[0]['text']}" in quarkmind("coach", "drills", *home).stdout

    later = sample_game(began=int(time.time() * 1000) + HOUR)
    run = quarkmind("coach", "replay", write_replay(tmp_path / "next.SC2Replay", later), *home)
    assert run.stdout.index(f"✗ {drills[0]['text']}") < run.stdout.index("Coach:")

    records = {
        v["coach"]: v for v in quarkmind("coach", "trust", "--json", *home).values("game.trust")
    }
    assert records["mentor"]["low"] <= records["mentor"]["trust"] < records["mentor"]["high"] < 0.6
    assert [record["observations"] for record in records.values()] == [0, 0, 0, 3]
    shown = quarkmind("coach", "trust", *home).stdout
    assert "under the coaching-effectiveness floor" in shown and "drawn at random" in shown


@pytest.mark.parametrize(("world", "name"), [("coach", "notes.txt"), ("chat", "notes.html")])
def test_a_file_that_is_no_report_is_refused_before_any_work(game, tmp_path, world, name):
    (notes := tmp_path / name).write_text("mine")
    run = quarkmind(world, "replay", game, "--report", notes, "--home", tmp_path / "home")
    run.refused(name, "no QuarkMind report")
    assert (notes.read_text(), run.stdout, (tmp_path / "home").exists()) == ("mine", "", False)


@pytest.mark.parametrize(
    ("name", "player", "matchup"),
    [("d02", "soO", "ZvP"), ("d09", "2", "ZvP")],
    ids=["observers and Korean race names", "the computer"],
)
def test_real_games_of_other_kinds_get_a_report(tmp_path, name, player, matchup):
    report = tmp_path / "report.html"
    replay = real_data(f"sc2/{name}.SC2Replay")
    run = quarkmind("coach", "replay", replay, "--player", player, "--report", report)
    assert run.status == 0 and matchup in run.stdout and matchup in report.read_text()
