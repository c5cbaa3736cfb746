"""The practice model's rules, and the closed loop through it. `benchmarks/` has the long runs."""

from collections import Counter
from random import Random

import pytest

from benchmarks.coach_practice import SIX_MINUTES, campaign, coached, gain, wins
from quarkmind.practice import field
from quarkmind.practice.side import Side
from tests.support.cli import quarkmind

pytestmark = pytest.mark.slow


def test_a_start_needs_its_tech_its_price_a_free_producer_and_supply():
    side = Side()
    assert side.start("SupplyDepot", 0) == 0
    side.minerals = 5000
    assert (side.start("Barracks", 0), side.start("SCV", 0, count=2)) == (0, 1)
    side.work(271)
    assert side.workers == 12
    side.work(272)
    assert side.workers == 13
    side.workers = 15
    assert side.start("SCV", 300) == 0


def test_the_fog_hides_an_army_until_it_is_near_and_the_larger_one_wins():
    home, away, random = Side(), Side(), Random(0)
    home.squads[0]["Marine"], away.squads[0]["Marine"], away.goal = 20, 10, field.ROAD
    seen, lost = [], Counter()
    for _ in range(60):
        field.march(away, home)
        seen.append(bool(field.in_sight(home, away)))
        dealt, taken = field.firepower(home, away), field.firepower(away, home)
        lost["home"] += len(list(field.suffer(home, away, taken, random)))
        lost["away"] += len(list(field.suffer(away, home, dealt, random)))
    assert seen.index(True) == 19
    assert lost["away"] == 10 > 2 * lost["home"] > 0


def test_a_student_who_heeds_does_better_and_trust_says_how_often():
    blocked, workers, trust = coached(20, heed=0.9, limit=SIX_MINUTES)
    assert gain(blocked)[0] < 0 < gain(workers)[0]
    assert trust.mean == pytest.approx(0.9, abs=0.15)


def test_the_agent_wins_and_an_idle_one_does_not():
    assert wins(campaign(10)) >= 8
    assert wins(campaign(3, heard=False)) == 0


def test_the_router_drops_the_strategy_that_loses_to_a_rush():
    assert wins(campaign(6, opponent="rush", strategy="economic_expansion")) <= 4
    strategies = [strategy for strategy, _ in campaign(24, opponent="rush")]
    assert strategies[12:].count("economic_expansion") <= 1


def test_a_seed_gives_one_output_and_a_home_keeps_the_record(tmp_path):
    words = ("play", "--mode", "coach", "--seed", 5, "--json")
    first = quarkmind(*words)
    assert first.stdout == quarkmind(*words, "--home", tmp_path).stdout
    assert "Nothing was kept" in first.stderr
    assert first.values("sc2.commentary") and not first.values("sc2.actions")
    trust = quarkmind("coach", "trust", "--home", tmp_path, "--json").values("game.trust")
    assert max(coach["observations"] for coach in trust) >= 2
