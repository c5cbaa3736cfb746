"""One table says what runs in which mode."""

import pytest

from benchmarks.coach_practice import Series
from quarkmind.operators.game.agent.strategy import STRATEGIES
from quarkmind.operators.game.analysis import RUNS_IN
from quarkmind.services.game.practice import Fixture
from tests.support.game.account import BLOCKED, Account


def topic(name, **fields):
    return lambda records: any(
        envelope.topic.name == name
        and all(getattr(envelope.value, field) == value for field, value in fields.items())
        for envelope in records
    )


# Each part, with the trace that it leaves.
BOTH = {
    "scouting": topic("sc2.moments", kind="first_contact"),
    "moments": topic("sc2.moments", kind="supply_block"),
    "summaries": topic("sc2.summaries"),
    "commentary": topic("sc2.commentary"),
}
AI = {
    "router": topic("sc2.routes"),
    **dict.fromkeys(STRATEGIES, topic("sc2.actions")),
    "economics": topic("sc2.actions", by="economics"),
    "tactics": topic("sc2.actions", by="tactics"),
    "actions": topic("sc2.actions"),
    "advisory": topic("sc2.advisories"),
    "evaluation": topic("sc2.assessments", kind="advisory"),
    "milestones": topic("sc2.assessments", kind="milestone"),
}
COACH = {
    "coaching": topic("sc2.advice"),
    "compliance": topic("sc2.outcomes"),
    "drills": topic("sc2.drills"),
}
TRACES = BOTH | AI | COACH


def leaves_its_trace(part, mode):
    account = Account()
    game = account.game(mode=mode, strategy=part if part in STRATEGIES else "adaptive")
    game.at(100, **BLOCKED, enemies=("Marine",)).at(1400).at(4100).at(8100, result="win")
    return TRACES[part](account.records)


@pytest.mark.parametrize("part", RUNS_IN)
def test_each_part_runs_in_its_modes_and_only_as_the_table_says(part, monkeypatch):
    modes = [mode for mode, own in (("coach", COACH), ("ai", AI)) if part in BOTH | own]
    assert [mode for mode in ("coach", "ai") if leaves_its_trace(part, mode)] == modes
    monkeypatch.setitem(RUNS_IN, part, ())
    assert not leaves_its_trace(part, modes[0])


def test_coach_mode_sends_no_action_even_if_every_plugin_runs(monkeypatch):
    for part in AI.keys() - {"actions"}:
        monkeypatch.setitem(RUNS_IN, part, ("coach", "ai"))
    (series := Series()).play(Fixture("coach", 1, limit=3000))
    assert series.values("sc2.routes") and not series.values("sc2.actions")
