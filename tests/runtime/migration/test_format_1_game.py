"""A game that was in progress in a format-1 store goes on."""

import json
from collections import defaultdict

import pytest

from quarkmind.model.game.topics import FRAMES
from quarkmind.model.record import Tick
from quarkmind.model.table import StoredRow
from quarkmind.model.topic import Envelope
from quarkmind.operators.tables.rules import InPlace
from quarkmind.runtime.migration.upgrade import upgraded
from quarkmind.streams.game import GAME
from tests.support.game.account import BLOCKED, KEY, PLAYER, Account

pytestmark = pytest.mark.slow

SETUP = {"player": PLAYER.model_dump(), "map": "Test", "patch": [5, 0, 14, 0], "live": True}
PERIOD = {"since": 500, "workers": 17, "army": 300}
DRAFT = {"at": 0, "game": "g", "loop": 990, "id": "c", "text": "Hello!"}
FORMAT_1 = {
    "games": {"id": "g", "setup": SETUP, "began": 0, "loop": 1000},
    "deadlines": {"at": 700_000, "live": True},
    "watches": {"since": {"resources_floating": 960}, "standing": [], "peak_supply": 28},
    "chronicles": {
        "phase": PERIOD | {"parts": ["supply_block"]},
        "arc": PERIOD | {"since": 0, "parts": ["fighting", "fighting"]},
        "last_arc": "",
    },
    "paces": {
        "tier": "economic",
        "quiet_until": 1010,
        "recent": [900],
        "said": {"supply": {"loop": 900, "times": 1}},
        "waiting": [],
    },
    "compliance": {"at": 0, "game": "g", "loop": 0, "coach": "rally", "heard": True, "endorsed": 2},
    "booths": PERIOD | {"quiet_until": 1100, "moments": ["supply_block"]},
    "councils": {"quiet_until": {"economic": 1300}, "open": [], "heard_from": {}},
}
QUESTION = {
    "game": "g",
    "purpose": "reactive_commentary",
    "draft": DRAFT | {"commentator": "caster", "kind": "reactive"},
    "due": 1102,
}


def resumed(mode="coach", **more):
    rows = defaultdict(
        dict, {f"game.{table}": {"g": row} for table, row in (FORMAT_1 | more).items()}
    )
    rows["game.questions"]["c"] = QUESTION
    rows = defaultdict(dict, json.loads(json.dumps(rows)))
    rows["game.games"]["g"]["setup"]["mode"] = mode
    old = [
        StoredRow(table, KEY, name, json.dumps(row).encode())
        for table, named in rows.items()
        for name, row in named.items()
    ]
    stored = upgraded(1, KEY, old)
    assert {row.table for row in stored} <= set(GAME.row_types)
    return Account(answering=False, rows=stored).game(under_way=True)


def test_a_topic_goes_on_resting():
    game = resumed().at(1571, **BLOCKED).at(1572).at(1700)
    assert [(advice.loop, advice.play) for advice in game.advice] == [(1572, "unblock")]


@pytest.mark.parametrize(("loop", "heard"), [(1299, 0), (1300, 1)])
def test_an_advisors_cooldown_runs_on(loop, heard):
    assert len(resumed("ai").at(loop, **BLOCKED).at(1500).values("sc2.advisories")) == heard


def test_a_condition_counts_from_when_it_began():
    assert resumed().at(1120, minerals=900).kinds == ["resources_floating"]


def test_the_open_phase_and_arc_close_on_time():
    summaries = resumed().at(1171).at(1172).values("sc2.summaries")
    assert [(s.since, s.loop, s.theme) for s in summaries] == [
        (500, 1172, "held up"),
        (0, 1172, "fighting, then held up"),
    ]


def test_an_open_question_gets_its_answer():
    game = resumed().at(1102)
    assert not game.values("sc2.commentary")
    assert game.at(1103).values("sc2.commentary")[0].text == "Hello!"


def test_its_timer_still_ends_it_with_its_tally_and_leaves_no_rows():
    account = resumed().account
    account.send(Envelope(FRAMES, KEY, Tick(at=700_000)))
    assert [tally.endorsed for tally in account.values("sc2.compliance")] == [2]
    per_game = [table.name for _, table, _ in GAME.all_tables.under(InPlace)]
    assert len(per_game) > 20
    assert not list(account.runner.store.stored(per_game))


def test_a_raid_that_was_under_way_goes_on_as_its_fight():
    fight = {"start": 900, "end": 990, "army_before": 300, "lost": {"SCV": 2}, "value_at_home": 100}
    raid = {"start": 900, "end": 990, "lost": 2, "lost_at_home": 2, "attackers": {"Adept": 2}}
    game = resumed(intel={"fight": fight, "raid": raid}).at(1100, lose={"SCV": 1}, home=True)
    assert game.values("sc2.moments")[0].text == "Adepts are killing your SCVs"


@pytest.mark.parametrize(("human", "name"), [(True, "Terran"), (False, "Terran practice")])
def test_drills_that_a_computer_game_set_move_to_the_practice_sheet(human, name):
    old = {
        ("game.drills", "Terran"): {"game": "g", "drills": [{}]},
        ("game.history", "g"): {"opponents": [{"human": human}]},
    }
    rows = [StoredRow(t, KEY, n, json.dumps(row).encode()) for (t, n), row in old.items()]
    (sheet,) = (row for row in upgraded(2, KEY, rows) if row.table == "game.drills")
    assert sheet.name == name and (b"off_record" in sheet.payload) != human
