import pytest

from quarkmind.model.game.moments import TIERS
from tests.game.support import BASE, BLOCKED, PLAYER, Account

ARMY = {"SCV": 18, "Marine": 30}


@pytest.fixture
def game():
    return Account().game()


def hold(game, until, **state):
    for loop in range(160, until, 160):
        game.at(loop, **state)
    return game


LASTING = {
    "supply_block": BLOCKED,
    "supply_tight": {"supply_used": 38},
    "workers_stalled": {"workers": 12, "pending": {}},
    "resources_floating": {"minerals": 900},
    "gas_floating": {"gas": 900, "gas_income": 300},
    "maxed_out": {"supply_used": 200, "supply_cap": 200, "minerals": 2000},
    "tech_late": {"workers": 33},
    "upgrades_idle": {"units": ARMY, "buildings": BASE | {"BarracksTechLab": 1}},
}


@pytest.mark.parametrize("kind", LASTING)
def test_a_lasting_state_is_one_moment(game, kind):
    assert hold(game, 2000, **LASTING[kind]).kinds.count(kind) == 1


def test_a_sound_position_has_no_moments(game):
    assert hold(game, 4000).kinds == []


def test_a_full_base_is_late_to_expand_until_the_next_is_started(game):
    assert hold(game, 5400).kinds == ["late_expansion"]
    other = Account().game()
    assert hold(other, 5400, pending={"SCV": 1, "CommandCenter": 1}).kinds == []


def test_a_zerg_wants_a_queen_for_each_base():
    game = Account().game(player=PLAYER.but(race="Zerg"))
    hold(game, 1200, units={"Drone": 18}, buildings={"Hatchery": 2, "SpawningPool": 1})
    assert "queens_short" in game.kinds


@pytest.mark.parametrize("doubt", [{"research_known": False}, {"pending": {"Research": 1}}])
def test_labs_are_not_called_idle_when_they_may_be_busy(game, doubt):
    assert "upgrades_idle" not in hold(game, 2000, **LASTING["upgrades_idle"] | doubt).kinds


def test_there_is_no_supply_block_at_200(game):
    assert game.at(160, supply_used=200, supply_cap=200).kinds == []


def test_supply_is_not_tight_when_a_base_is_about_to_finish(game):
    assert game.at(160, supply_used=38, next_base=500).kinds == []


def test_an_old_reading_of_supply_is_no_moment(game):
    assert game.at(100, fresh=False, **BLOCKED).kinds == []


def test_a_raid_is_told_from_contact_to_aftermath(game):
    game.at(100, lose={"SCV": 4}, home=True, enemies=("Banshee",)).at(150, lose={"Refinery": 1})
    assert game.at(500).kinds == [
        "first_contact",
        "tech_transition",
        "base_under_attack",
        "building_lost",
        "workers_lost",
    ]


def test_a_battle_is_told_from_start_to_end(game):
    game.at(10, units=ARMY).at(100, lose={"Marine": 9}).at(250, lose={"Marine": 9})
    game.at(600, units={"SCV": 18, "Marine": 12}).at(2000)
    assert game.kinds == [
        "army_shift",
        "battle_started",
        "posture_change",
        "battle_going_badly",
        "battle_ended",
        "army_shift",
        "posture_change",
    ]


def test_a_lone_worker_that_dies_abroad_was_a_scout(game):
    assert game.at(100, lose={"SCV": 1}).kinds == ["scout_lost"]


def test_a_collapse_is_the_game_ending_and_gets_no_advice(game):
    game.at(160, supply_used=8, supply_cap=8, minerals=900).at(320).at(480, result="loss")
    assert game.kinds.count("game_ending") == 1
    assert game.advice == []


def test_moments_sum_up_into_phases_and_phases_into_arcs(game):
    game.at(300, **BLOCKED).at(672, supply_used=28).at(1344, workers=19)
    summaries = [(s.level, s.since, s.loop, s.theme) for s in game.values("sc2.summaries")]
    assert summaries == [
        ("phase", 0, 672, "held up"),
        ("phase", 672, 1344, "building up"),
        ("arc", 0, 1344, "held up, then building up"),
    ]


def test_five_moments_close_a_phase_early(game):
    for step in range(1, 10):
        game.at(10 * step, supply_used=39 if step % 2 else 28)
    assert [(s.level, s.loop) for s in game.values("sc2.summaries")] == [("phase", 90)]
    assert {moment.tier for moment in game.values("sc2.moments")} == {TIERS["supply_block"]}
