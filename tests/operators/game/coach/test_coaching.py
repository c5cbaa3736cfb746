from dataclasses import dataclass
from itertools import pairwise

import pytest
from pydantic import ValidationError

from quarkmind.model.game.advice import Check
from quarkmind.model.game.catalog import TYPES, UPGRADES
from quarkmind.model.game.review import Briefing
from quarkmind.model.game.topics import FRAMES
from quarkmind.model.record import HOUR, Tick
from quarkmind.model.table import Table
from quarkmind.model.topic import Envelope
from quarkmind.operators.game.coach.coaching import PLANS
from quarkmind.operators.game.lifecycle import MOST_OPEN_GAMES
from quarkmind.operators.game.perception.moments import MOMENTS
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.stage import after
from quarkmind.streams.game import GAME
from tests.support.game.account import BASE, BLOCKED, KEY, PLAYER, Account, losing_fight

RAID = {"lose": {"Marine": 5}, "home": True, "minerals": 600, "supply_used": 23}
BANSHEE = {"enemies": ("Banshee",), "buildings": BASE | {"EngineeringBay": 1}}
TABLES = [name.removeprefix("game.") for name in GAME.row_types]
REACTORS = BASE | {"BarracksReactor": 2}


@pytest.fixture
def game():
    return Account().game(coach="instructor").at(1, buildings=REACTORS)


def said(game):
    return [(advice.loop, advice.play) for advice in game.advice]


def test_advice_names_the_thing_the_count_and_the_reason(game):
    (advice,) = game.at(100, **BLOCKED).advice
    assert advice.text.startswith("Start another Supply Depot. You are blocked at 39/39")
    assert advice.check == Check(building="SupplyDepot", count=1, window=450)


def test_a_crisis_preempts_an_economic_cooldown(game):
    game.at(100, **BLOCKED).at(120, **RAID)
    assert [(a.loop, a.tier) for a in game.advice] == [(100, "economic"), (120, "crisis")]


def test_a_lower_tier_waits_out_the_cooldown_of_a_crisis(game):
    game.at(100, **RAID).at(249, **BANSHEE).at(250)
    assert said(game) == [(100, "defend"), (250, "detect")]


def test_a_frames_moments_merge_under_the_highest_tier(game):
    assert said(game.at(100, **BLOCKED, **BANSHEE)) == [(100, "detect")]


def test_a_third_piece_in_a_minute_waits(game):
    game.at(100, **BLOCKED).at(210, **BANSHEE).at(700).at(1444).at(1445)
    assert said(game) == [(100, "unblock"), (210, "detect"), (1445, "unblock")]


def test_advice_that_is_ignored_comes_back_ever_more_rarely(game):
    for loop in range(100, 6000, 50):
        game.at(loop, **BLOCKED)
    loops = [loop for loop, play in said(game) if play == "unblock"]
    assert [b - a for a, b in pairwise(loops)][:3] == [700, 1050, 1350]


def test_no_supply_is_asked_for_when_enough_is_on_its_way(game):
    assert game.at(100, **BLOCKED, pending={"SCV": 1, "SupplyDepot": 1}).advice == []


def test_a_bank_with_busy_barracks_calls_for_more_barracks(game):
    busy = {"minerals": 900, "mineral_income": 1200, "pending": {"SCV": 1, "Marine": 4}}
    (advice,) = game.at(160, **busy).at(320).advice
    assert advice.text.startswith("Start two more Barracks: you have 900 minerals banked")


def test_no_zerglings_are_sent_against_oracles():
    def advice_against(enemy):
        game = Account().game(player=PLAYER.but(race="Zerg"))
        own = {"units": {"Drone": 18}, "buildings": {"Hatchery": 1, "SpawningPool": 1}}
        game.at(1, **own, started={}, larvae=6, minerals=600)
        return game.at(100, lose={"Queen": 2}, home=True, enemies=(enemy,)).advice

    assert [advice.check.unit for advice in advice_against("Zealot")] == ["Zergling"]
    assert [advice.check.building for advice in advice_against("Oracle")] == ["SporeCrawler"]


@pytest.mark.parametrize(
    ("later", "outcome"),
    [
        ({"loop": 300, "start": {"SupplyDepot": 1}}, "endorsed"),
        ({"loop": 550, "start": {"SupplyDepot": 1}}, "endorsed"),
        ({"loop": 551, "start": {"SupplyDepot": 1}}, "challenged"),
        ({"loop": 550, "start": {"Barracks": 1}}, "challenged"),
        ({"loop": 300, "result": "loss"}, "neutral"),
        ({"loop": 300, "playing": False}, "neutral"),
    ],
)
def test_a_commitment_resolves_on_the_first_frame_that_settles_it(game, later, outcome):
    game.at(100, **BLOCKED).at(200).at(**later)
    assert game.outcomes == [(later["loop"], outcome)]


def test_starts_count_even_when_the_units_die(game):
    game.at(100, **RAID).at(200, start={"Marine": 2}, units={"SCV": 18}).at(
        300, start={"Marine": 2}
    )
    assert game.advice[0].check.count == 4
    assert game.outcomes == [(300, "endorsed")]


def test_new_advice_waits_for_the_open_commitment_of_its_domain(game):
    roaches = {"enemies": ("Roach",), "gas": 300, "buildings": REACTORS | {"BarracksTechLab": 1}}
    game.at(100, minerals=600).at(260).at(400, **roaches).at(709).at(710)
    assert said(game) == [(260, "spend_on_army"), (710, "answer")]
    assert game.outcomes == [(710, "challenged")]


def test_a_crisis_supersedes_it(game):
    game.at(100, minerals=600, units={"SCV": 18, "Marine": 40}).at(260)
    losing_fight(game.at(300, minerals=100), 386)
    assert said(game) == [(260, "spend_on_army"), (450, "retreat")]
    assert game.outcomes == [(450, "superseded")]


def test_a_games_outcomes_are_summed_when_it_ends(game):
    game.at(100, **BLOCKED).at(200, start={"SupplyDepot": 1}).at(900).at(1400, result="win")
    (tally,) = game.values("sc2.compliance")
    assert (tally.coach, tally.endorsed, tally.challenged) == ("instructor", 1, 1)


def test_two_games_of_one_player_can_overlap():
    account = Account()
    first, second = account.game("first"), account.game("second")
    first.at(100, **BLOCKED)
    second.at(110, **BLOCKED).at(200, start={"SupplyDepot": 1})
    first.at(600)
    assert (first.outcomes, second.outcomes) == ([(600, "challenged")], [(200, "endorsed")])


@pytest.mark.parametrize("name", ["g", "ladder/0"])
def test_a_finished_game_leaves_only_what_lasts(name):
    game = Account().game(name)
    game.at(100, **BLOCKED, lose={"SCV": 1}).at(200, result="win")
    kept = {table for table in TABLES if game.account.rows(table)}
    assert kept == {"briefings", "drills", "history"}


@pytest.mark.parametrize("name", ["coaching", "latest", "Terran", "ladder", "ladder/0/military"])
def test_a_games_end_deletes_no_row_of_anything_else(name):
    @dataclass
    class Own:
        notes: Table[Tick]

    def take_notes(tables):
        return after(Briefing, lambda b: tables.notes.update({b.game: Tick(at=0)}))

    account = Account(game=GAME.with_operator(take_notes, tables=Own))
    account.game("before", heard=True).at(100, **BLOCKED).at(600).at(700, result="win")
    other = account.game("ladder/0", began=HOUR).at(100, **BLOCKED)
    before = {(row.table, row.name) for row in account.runner.store.stored(GAME.row_types)}
    account.game(name, began=2 * HOUR).at(100, **BLOCKED).at(200, result="win")
    kept = {(row.table, row.name) for row in account.runner.store.stored(GAME.row_types)}
    assert kept - before == {("game.history", name), ("game.past_drills", "before")}
    assert before <= kept
    assert len(list(account.runner.store.stored(["game.notes"]))) == 3
    assert other.at(200, start={"SupplyDepot": 1}).outcomes == [(200, "endorsed")]


def test_a_live_game_that_falls_silent_ends_with_its_commitments_neutral():
    account = Account()
    game = account.game(live=True).at(100, **BLOCKED)
    (deadline,) = account.rows("deadlines").values()
    account.send(Envelope(FRAMES, KEY, Tick(at=deadline.at - 1)))
    assert game.outcomes == []
    account.send(Envelope(FRAMES, KEY, Tick(at=deadline.at)))
    assert game.outcomes == [(100, "neutral")]
    assert [result.result for result in game.values("sc2.results")] == ["unknown"]
    assert not account.rows("games") and not account.rows("deadlines")


def test_games_that_never_end_do_not_pile_up():
    account = Account()
    for number in range(3 * MOST_OPEN_GAMES):
        account.game(f"game{number}", began=number * HOUR)
    assert len(account.rows("games")) == len(account.rows("moments")) == MOST_OPEN_GAMES


@pytest.mark.parametrize(
    ("setup", "units", "named"),
    [({"patch": (9, 1, 0, 0)}, {}, "patch 9.1.0"), ({}, {"Goliath": 2}, "Goliath")],
)
def test_what_is_newer_than_the_playbook_gets_a_warning_and_general_advice(setup, units, named):
    game = Account().game(**setup).at(1, buildings=REACTORS, units={"SCV": 18} | units)
    game.at(100, minerals=600, gas=200).at(260).at(1000, **BLOCKED)
    (notice,) = game.values("sc2.notices")
    assert named in notice.text
    assert said(game) == [(260, "spend"), (1000, "unblock")]


def test_another_form_of_a_known_type_is_not_newer_than_the_playbook():
    assert not Account().game().at(1, units={"GhostAlternate": 1}).values("sc2.notices")


@pytest.mark.parametrize(
    "fields", [{}, {"unit": "SCV", "building": "Barracks"}, {"unit": "SCV", "window": 199}]
)
def test_a_check_names_one_thing_and_leaves_time_to_do_it(fields):
    with pytest.raises(ValidationError):
        Check(count=1, **fields)


def test_every_play_has_a_plan_its_moments_and_four_voices():
    assert {play.plan for play in PLAYBOOK.plays.values()} == set(PLANS)
    for play in PLAYBOOK.plays.values():
        assert all(MOMENTS[kind].tier for kind in play.when)
        for coach, lines in play.say.items():
            for line in lines:
                assert ("?" in line) == ("questions" in PLAYBOOK.coaches[coach].style), line
                assert "!" not in line or "urgent" in PLAYBOOK.coaches[coach].style, line
        assert set(play.say) == set(PLAYBOOK.coaches)


def test_each_races_plan_names_only_its_own_types():
    for race, plan in PLAYBOOK.races.items():
        names = [plan.first_unit, *plan.production, *plan.detectors, *plan.detection]
        names += [name for answers in plan.answers.values() for name in answers]
        names += [name for step in plan.tech for name in (step.build, *step.unless, *step.army)]
        names += [name for line in plan.upgrades for name in (*line.levels, *line.army)]
        assert {(TYPES | UPGRADES)[name].race for name in names} == {race}
        assert set(plan.answers) <= PLAYBOOK.enemy_tech <= set(TYPES)
