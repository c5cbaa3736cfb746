import pytest

from quarkmind.operators.game.perception.conditions import CONDITIONS, Condition
from quarkmind.operators.game.perception.moments import MOMENTS
from tests.support.game.account import BASE, BLOCKED, PLAYER, Account, losing_fight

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


def test_there_is_no_supply_block_with_nothing_left(game):
    assert "supply_block" not in game.at(160, supply_used=0, supply_cap=0).kinds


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
        "raid",
        "base_under_attack",
        "building_lost",
        "workers_lost",
    ]


def test_a_battle_is_told_from_start_to_end(game):
    losing_fight(game.at(10, units=ARMY | {"Marine": 40}), 100)
    game.at(600, units={"SCV": 18, "Marine": 12}).at(2000)
    assert game.kinds == [
        "army_shift",
        "posture_change",
        "battle_started",
        "battle_going_badly",
        "battle_ended",
        "army_shift",
        "posture_change",
    ]


def test_a_fight_of_over_a_minute_is_cut_at_a_shorter_lull(game):
    for loop in range(100, 1800, 150):
        game.at(loop, kill={"Marine": 5})
    ended = [m.text for m in game.at(2200).values("sc2.moments") if m.kind == "battle_ended"]
    assert ended == [
        "The fighting since 0:04 cost you 0 in resources and them 2,500",
        "The fighting since 1:11 cost you 0 in resources and them 500",
    ]


def test_a_raid_is_dated_by_its_own_first_death(game):
    for loop in range(100, 1000, 40):
        game.at(loop, kill={"Pylon": 1})
    game.at(1000, lose={"SCV": 2}, home=True).at(1200, lose={"SCV": 5}, home=True).at(1600)
    (raid,) = (m.text for m in game.values("sc2.moments") if m.kind == "workers_lost")
    assert raid == "The raid of 0:44 cost you 7 SCVs"


def test_an_attack_at_home_is_not_dated_by_a_skirmish_abroad(game):
    for loop in range(100, 1000, 40):
        game.at(loop, kill={"Pylon": 1})
    game.at(1000, lose={"Marine": 9}, home=True).at(1600)
    (battle,) = (m.text for m in game.values("sc2.moments") if m.kind == "battle_ended")
    assert battle == "The fighting since 0:44 cost you 450 in resources and them 0"


def test_a_new_kind_of_moment_is_one_entry(game, monkeypatch):
    rich = Condition(lambda position, _: position.frame.gas > 50, 0, "{gas} gas", theme="held up")
    monkeypatch.setitem(CONDITIONS, "rich", rich)
    monkeypatch.setitem(MOMENTS, "rich", rich)  # which is made from the tables on import
    (moment,) = game.at(100, gas=60).at(700).values("sc2.moments")
    assert (moment.kind, moment.tier, moment.text) == ("rich", "economic", "60 gas")
    assert game.values("sc2.summaries")[0].theme == "held up"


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
    assert {moment.tier for moment in game.values("sc2.moments")} == {"economic"}
