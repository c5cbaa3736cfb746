"""A review's odds, builds and measures."""

import json
from collections import Counter
from dataclasses import replace
from math import dist

import pytest
import sc2reader

from quarkmind.cli.game.timeline import Gatherer
from quarkmind.model.game.catalog import TYPES
from quarkmind.model.game.clock import game_time, loops
from quarkmind.model.game.frame import Player
from quarkmind.model.game.hindsight import BuildStep
from quarkmind.model.game.measures import MEASURES
from quarkmind.model.record import DAY
from quarkmind.operators.game.review.leagues import bands_for, standing
from quarkmind.operators.game.review.openings import name_opening
from quarkmind.sinks.discord.review_webhook import review_text
from quarkmind.streams.sources.sc2.replay.frames import envelopes
from quarkmind.streams.sources.sc2.replay.ledger import Ledger
from quarkmind.streams.sources.sc2.replay.lobby import Command
from quarkmind.streams.sources.sc2.replay.sides import build_order, side
from quarkmind.streams.sources.sc2.replay.tracker import Appeared
from scripts import fit_review
from tests.support.cli import quarkmind
from tests.support.game.account import PLAYER, Account, real_recording
from tests.support.game.mirror import RAID, SCRIPT, every, mirror, reviewed
from tests.support.game.replay_writer import sample_game, write_replay
from tests.support.game.script import stage
from tests.support.needs import real_data

pytestmark = pytest.mark.slow


def test_the_winner_is_told_the_same_from_their_side():
    game = mirror(clashes=[RAID])
    lost, won = reviewed(game), reviewed(game, 2)
    assert (won.cause.kind, won.cause.loop) == (lost.cause.kind, lost.cause.loop)
    assert "your Stalkers killed 15 of their Probes" in won.cause.text
    assert [a.win + b.win for a, b in zip(won.odds, lost.odds, strict=True)] == pytest.approx(
        [1] * len(won.odds), abs=2e-4
    )
    assert not any(drill.follows_cause for drill in won.drills)


def test_a_game_given_up_while_even_is_not_blamed_on_anything():
    review = reviewed(mirror())
    assert review.cause.kind == "left"
    assert all(abs(point.win - 0.5) < 0.1 for point in review.odds)


def test_a_loss_without_a_replay_has_a_cause_from_the_players_own_side():
    game = Account().game(opponents=(PLAYER.but(number=2),), live=True)
    game.at(500, start={"Barracks": 1}, supply_used=30).at(3000, lose={"Marine": 12})
    (review,) = game.at(4000).at(5000, result="loss").values("sc2.reviews")
    assert (review.cause.kind, review.cause.hindsight, review.odds) == ("fight", False, ())
    assert review.build == (BuildStep(loop=500, supply=28, name="Barracks"),)


def test_odds_use_nothing_later():
    def odds(game):
        return [point for point in reviewed(game).odds if point.loop < loops(270)]

    assert odds(mirror(clashes=[RAID])) == odds(mirror(result="win"))


def test_the_build_is_shown_beside_the_best_earlier_one_of_the_matchup():
    account, richer = Account(), {"Gateway": every(30, 40, 300)}
    assert reviewed(mirror(began=DAY, result="win"), account=account).best is None
    reviewed(mirror(richer, began=2 * DAY, result="win"), account=account)
    reviewed(mirror({"Gateway": every(10, 40, 300)}, began=3 * DAY), account=account)
    reviewed(stage(SCRIPT.but(began=4 * DAY)), account=account)
    best = reviewed(mirror(began=5 * DAY), account=account).best
    assert best.began == 2 * DAY and "Probe" not in {step.name for step in best.build}


def test_a_build_has_the_supply_at_each_start():
    steps = [(s.supply, s.name) for s in build_order(sample_game(), sample_game().players[0])]
    assert steps[:4] == [(12, "Probe"), (13, "Probe"), (14, "Pylon"), (14, "Probe")]


@pytest.mark.parametrize(("cast", "took"), [(None, 272), (600, 181), (910, 227), (100, 272)])
def test_a_start_allows_for_chrono_boost(cast, took):
    game = sample_game()
    nexus = game.events[0]
    events = [e for e in game.events if e.loop == 0 or type(e) is not Appeared]
    events = sorted(
        [*events, Appeared(1000, (900, 1), "Probe", 1, nexus.place, True)], key=lambda e: e.loop
    )
    commands = {1: [Command(cast, 7, nexus.place, nexus.tag)] if cast else []}
    build = build_order(replace(game, events=events, commands=commands), game.players[0])
    assert [step.loop for step in build if step.name == "Probe"] == [1000 - took]


def test_a_real_nexus_never_makes_two_probes_at_once():
    game = real_recording("d04")
    starts = [s.loop for s in build_order(game, game.players[1]) if s.name == "Probe"][:10]
    born = [e.loop for e in game.events if type(e) is Appeared and e.type == "Probe" and e.loop]
    assert all(start >= before - 8 for start, before in zip(starts[1:], born, strict=False))
    assert (
        min(done - start for start, done in zip(starts, born, strict=False))
        < TYPES["Probe"].time - 80
    )


def steps(text):
    """`Barracks@40`, in seconds. A `!` marks a proxy, and `/12` gives the supply."""
    found = []
    for word in text.split():
        name, _, rest = word.rstrip("!").partition("@")
        second, _, supply = rest.partition("/")
        step = {
            "loop": loops(int(second)),
            "supply": int(supply or 20),
            "proxy": word.endswith("!"),
        }
        found.append(BuildStep(name=name, **step))
    return tuple(found)


@pytest.mark.parametrize(
    ("race", "build", "name"),
    [
        ("Terran", "Barracks@38! Barracks@45! Bunker@100!", "two proxy Barracks"),
        (
            "Terran",
            "Barracks@40 Reaper@88 CommandCenter@100 Starport@170",
            "a Reaper expand into 1-1-1",
        ),
        ("Terran", "Barracks@40 EngineeringBay@60! CommandCenter@100", "a Barracks expand"),
        ("Protoss", "Forge@35 Pylon@60! PhotonCannon@85!", "a cannon rush"),
        (
            "Protoss",
            "Gateway@40 Nexus@85 Pylon@150! DarkShrine@200",
            "a Gateway expand into Dark Templar",
        ),
        ("Zerg", "SpawningPool@18/12 BanelingNest@90", "a 12 Pool into Banelings"),
        ("Zerg", "Hatchery@50 SpawningPool@75 Hatchery@160", "Hatchery first into three bases"),
        ("Zerg", "Overlord@13", ""),
    ],
)
def test_openings_are_named(race, build, name):
    assert name_opening(steps(build), race) == name


def test_a_building_is_a_proxy_by_where_it_stands():
    game = sample_game()
    placed = [Appeared(800 + n, (900 + n, 1), "Gateway", 1, (n, n), False) for n in (55, 110)]
    moved = replace(game, events=sorted([*game.events, *placed], key=lambda event: event.loop))
    assert [step.loop for step in build_order(moved, game.players[0]) if step.proxy] == [910]


def test_a_player_is_compared_with_their_league_and_the_one_above():
    diamond = Player(number=1, name="", race="Zerg", handle="", team=0, league=5)
    assert [band.name for band in bands_for(diamond)] == ["Diamond", "Master–Grandmaster"]
    assert bands_for(diamond.but(league=None, mmr=3700)) == bands_for(diamond)
    assert bands_for(diamond.but(league=None))[0].name == "All leagues"


def test_a_patch_that_starts_otherwise_falls_back_on_own_wins_and_opponents():
    played = reviewed(mirror()).trend[-1].but(starting_workers=8)

    def game(result, workers, theirs):
        own = {"workers": workers, "apm": 100}
        return played.but(result=result, measures=own, opponent_measures={"workers": theirs})

    trend = [game("win", 30, 20), game("loss", 10, 40), game("win", 34, 22), game("win", 25, 24)]
    workers, apm = standing(SCRIPT.player.but(league=5), trend).comparisons
    assert (workers.peers, workers.wins, workers.opponents) == (None, 32, 23)
    assert 100 < apm.peers < apm.above and apm.wins is None


@pytest.mark.parametrize("name", ["d03", "d04", "d05"])
def test_an_opponents_measures_are_what_their_own_review_gives(name):
    first, second = (reviewed(real_recording(name), number) for number in (1, 2))
    theirs, own = first.opponent_measures, second.scorecard.measures
    # A replay's account has no cancelled base, and no supply that is on its way.
    same = theirs.keys() - {"bases", "seconds_blocked"}
    assert len(same) > 12 and {m: theirs[m] for m in same} == {m: own[m] for m in same}
    assert all(
        row.peers is not None or row.opponents is not None or row.measure not in theirs
        for row in first.standing.comparisons
    )


def test_screens_and_control_groups_match_sc2readers_events():
    path = real_data("sc2/d03.SC2Replay")
    player = sc2reader.load_replay(str(path), load_level=4).players[0]
    early = [event for event in player.events if event.frame <= loops(240)]
    recalls = Counter(e.control_group for e in early if e.name == "GetControlGroupEvent")
    views = []
    for place in (e.location for e in early if e.name == "CameraEvent" and any(e.location)):
        views += [place] if not views or dist(place, views[-1]) >= 15 else []
    measures = reviewed(real_recording("d03")).scorecard.measures
    assert measures["control_groups"] == sum(count >= 5 for count in recalls.values()) > 1
    assert measures["screens"] == round(len(views) / 4) > 5


def test_a_real_game_gives_every_measure_and_its_cause():
    game = real_recording("d03")
    for number, player in enumerate(game.players, start=1):
        review = reviewed(game, number)
        expected = {name for name, measure in MEASURES.items() if player.race in measure.races}
        assert review.scorecard.measures.keys() == expected
        assert all(
            MEASURES[d.measure].meets(d.target, d.last) and d.target != d.last
            for d in review.drills
        )
    assert [player.mmr for player in game.players] == [4362, 4443]
    assert len(side(game, game.players[0], Ledger(game, game.players[0])).injects) == 16


def test_a_real_base_trade_is_dated_alike_by_its_cause_and_its_costs():
    review = reviewed(real_recording("d06"), 2)
    assert (review.cause.kind, game_time(review.cause.loop)) == ("base_trade", "5:48")
    assert review.costs[0].detail.endswith("in the attack at 5:48.")
    assert [b.forced for b in review.scorecard.blocks] == [
        b.start > loops(350) for b in review.scorecard.blocks
    ]


def test_stats_give_the_record_the_causes_and_the_trends(tmp_path):
    home = ("--home", tmp_path / "home")
    assert "No games are on record" in quarkmind("coach", "stats", *home).stderr
    games = [mirror(clashes=[RAID], began=DAY), mirror(result="win", began=2 * DAY)]
    games += [mirror(clashes=[RAID], began=3 * DAY), stage(SCRIPT.but(began=4 * DAY))]
    for number, game in enumerate(games):
        players = sample_game(
            opponent=f"[b]Rival {number}", opponent_account=2 + number // 3
        ).players
        write_replay(tmp_path / "games" / f"{number}.SC2Replay", replace(game, players=players))
    files = sorted((tmp_path / "games").iterdir())
    quarkmind("coach", "replay", *files[:2], "--player", 1, *home)
    shown = " ".join(quarkmind("coach", "stats", *home).stdout.split())
    assert "Most workers lost at once █▁ 15 → 0 better" in shown
    quarkmind("coach", "replay", *files[2:], "--player", 1, *home)
    shown = " ".join(quarkmind("coach", "stats", *home).stdout.split())
    for words in ("record 2–2 50%", "PvP 1–2 33% PvT 1–0", "[b]Rival 2 1–2", "Workers at 5:00"):
        assert words in shown
    assert "2 of 2 a raid on your workers" in shown
    (stats,) = quarkmind("coach", "stats", "--json", *home).values("game.stats")
    assert stats["maps"] == [{"name": "Synthetic Sample", "wins": 2, "losses": 2, "other": 0}]


def test_a_discord_post_opens_with_the_cause():
    gatherer = Gatherer()
    for envelope in Account().send(*envelopes(mirror(clashes=[RAID]), SCRIPT.player)).records:
        gatherer.show(envelope)
    lines = review_text(gatherer.log).splitlines()
    assert lines[2:4] == [
        "**Why you lost: a raid on your workers**",
        gatherer.log.review.cause.text,
    ]


def test_the_fitting_script_learns_from_a_folder_what_wins(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(fit_review, "FEWEST_GAMES", 6)
    for number in range(6):
        game = mirror({"Gateway": [loops(30 + number)]}, clashes=[RAID], began=number * DAY)
        players = sample_game().players
        write_replay(tmp_path / f"{number}.SC2Replay", replace(game, players=players))
    (tmp_path / "bad.SC2Replay").write_text("no")
    fit_review.main([str(tmp_path), "--source", "made up", "--out", str(tmp_path / "out")])
    model, tables = (
        json.loads((tmp_path / f"out/{n}.json").read_text()) for n in ("odds", "leagues")
    )
    assert model["games"] == 6 and model["weights"]["workers"][1] > 0 > model["weights"]["lost"][1]
    assert tables["evidence"]["worst_raid"]["winner_better"] == 1
    assert "not a StarCraft II replay" in capsys.readouterr().err
