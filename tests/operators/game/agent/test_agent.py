"""The agent's spending, and how its advisors are judged."""

import json

import pytest

from benchmarks.coach_practice import Series
from quarkmind.model.game.catalog import TYPES
from quarkmind.model.game.clock import milliseconds
from quarkmind.operators.game.selection import ADVISORY, Trust, credit, select
from quarkmind.services.game.practice import Fixture
from tests.support.game.account import BLOCKED, Account


def test_a_frames_actions_never_cost_more_than_it_holds():
    frames = (series := Series()).play(Fixture("ai", 2, "turtle", "economic_expansion"))
    left = {f.loop: [f.minerals, f.gas, max(f.supply_cap - f.supply_used, 0)] for f in frames}
    for action in series.values("sc2.actions"):
        if item := TYPES.get(action.item):
            for n, price in enumerate((item.minerals, item.gas, item.supply)):
                left[action.loop][n] -= price * action.count
    assert min(map(min, left.values())) == 0


def test_the_army_is_paid_before_workers_only_under_threat():
    game = Account().game(mode="ai", strategy="adaptive")
    game.at(100, minerals=50, pending={}).at(132, threat=500)
    made = [(a.loop, a.item) for a in game.values("sc2.actions") if a.loop]
    assert made == [(100, "SCV"), (132, "Marine")]


@pytest.mark.parametrize(
    ("change", "credited"),
    [({"units": {"SCV": 18, "Marine": 12}}, True), ({"minerals": 9000}, False)],
)
def test_an_advisory_is_judged_200_loops_on_and_hoarding_earns_nothing(change, credited):
    account = Account()
    game = account.game(mode="ai").at(3000, **BLOCKED).at(3199, **change)
    assert not game.values("sc2.assessments")
    advisory, (assessment,) = (
        game.values("sc2.advisories")[0],
        game.at(3200).values("sc2.assessments"),
    )
    assert (advisory.type, advisory.role, assessment.advisory) == (
        "status",
        "economic",
        advisory.id,
    )
    evidence = account.rows("trust")[f"advisory/{advisory.advisor}"].evidence
    assert (evidence["recommendation-quality"].mean > 0.5) == credited


@pytest.mark.parametrize(("role", "grace"), [("crisis", 5), ("economic", 10)])
@pytest.mark.parametrize(
    "dimension", ["recommendation-quality", "game-outcome", "response-latency"]
)
def test_an_advisor_under_a_floor_is_passed_over(role, grace, dimension):
    table, capability = {}, ADVISORY[role]
    for _ in range(grace):
        assert not capability.floors_missed(table.get("advisory/a") or Trust(), 0)
        credit(table, "advisory/a", dimension, False, 0)
    assert {select(capability, "ab", table, str(seed), 0).agent for seed in range(30)} == {"b"}


def test_milestones_and_the_result_weigh_on_the_strategy():
    account = Account()
    account.game(mode="ai", strategy="adaptive").at(4032).at(10752).at(11000, result="win")
    assert [a.weight for a in account.values("sc2.assessments") if a.kind != "advisory"] == [
        0.3,
        0.5,
        1,
    ]
    evidence = account.rows("trust")["strategy/adaptive"].evidence["game-outcome"]
    assert evidence.observations == pytest.approx(1.8, abs=0.001)


def test_a_stalled_model_holds_up_no_frame_and_its_late_answer_is_dropped():
    game = Account(answering=False).game(mode="ai").at(100, **BLOCKED)
    assert game.values("sc2.actions")[-1].loop == 100 and not game.values("sc2.advisories")
    game.at(213).reply(json.dumps({"text": "Too late."}))
    assert [advisory.worded_by for advisory in game.values("sc2.advisories")] == ["playbook"]


@pytest.mark.parametrize(("began", "teaches"), [(2000, False), (milliseconds(700) + 1, True)])
def test_the_replay_of_a_game_coached_live_teaches_no_chance_rates(began, teaches):
    account = Account()
    for game in ({"name": "live", "heard": True}, {"name": "replay", "began": began}):
        account.game(**game).at(100, **BLOCKED).at(200, start={"SupplyDepot": 2}).at(
            700, result="win"
        )
    assert bool(account.rows("chances")) == teaches
    assert len(account.rows("history")) == 1 + teaches
