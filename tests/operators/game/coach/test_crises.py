"""Advice under attack, and advice that is affordable and readable."""

import pytest

from tests.support.game.account import BASE, BLOCKED, PLAYER, Account, losing_fight

TWO_BASES = BASE | {"CommandCenter": 1}
ARMY = {"SCV": 18, "Marine": 40}
ZERG = {
    "units": {"Drone": 18},
    "buildings": {"Hatchery": 2, "SpawningPool": 1},
    "pending": {},
    "started": {},
    "larvae": 6,
    "supply_cap": 60,
}


@pytest.fixture
def game():
    return Account().game(coach="instructor")


def said(game):
    return [(advice.loop, advice.play) for advice in game.advice]


def test_a_raid_is_a_crisis_at_its_third_death_though_the_bank_is_stale(game):
    for loop in (100, 120, 140):
        game.at(loop, lose={"SCV": 1}, home=True, attackers=("Adept",), fresh=False)
    (advice,) = game.advice
    assert (advice.loop, advice.tier) == (140, "crisis")
    assert advice.text.startswith("Adepts are killing your SCVs, 3 so far.")


def test_a_raid_that_goes_on_is_called_every_25_seconds(game):
    for loop in range(100, 2000, 80):
        game.at(loop, lose={"SCV": 1}, home=True, attackers=("Adept",))
    assert said(game) == [(loop, "save_workers") for loop in (260, 820, 1380, 1940)]


@pytest.mark.parametrize(
    ("attackers", "state", "remedy"),
    [
        (("Adept",), {"buildings": TWO_BASES}, "Run them to another base and send a few units"),
        (("Oracle",), {"buildings": TWO_BASES}, "send anti-air"),
        (("Adept",), {}, "Pull them back and get units to them"),
        (("Adept",), {"units": {"SCV": 18}}, "Keep them moving until you have units"),
        (("Zergling",), {"units": {"SCV": 18}}, "Fight back with all of them"),
        (("Probe",), {}, "Fight back with all of them"),
        (("Baneling",), {"units": {"SCV": 18}}, "Spread them out"),
        (("DarkTemplar",), {}, "Move them away and scan"),
        ((), {"buildings": {"CommandCenter": 1}}, "Move them away and get detection"),
        (("PhotonCannon",), {}, "out of range"),
        (("Adept",), {"home": False}, "unless you pulled them to fight"),
    ],
)
def test_what_to_do_about_a_raid_fits_the_attacker_and_the_means(game, attackers, state, remedy):
    game.at(100, lose={"SCV": 3}, attackers=attackers, **{"home": True} | state)
    assert remedy in game.advice[0].text


def test_a_base_trade_is_called_as_one(game):
    game.at(100, kill={"Nexus": 1, "Probe": 6})
    game.at(120, lose={"Barracks": 2, "SupplyDepot": 3}, home=True)
    assert said(game) == [(120, "base_trade")]


def test_a_base_lost_for_a_base_is_not_while_there_are_many(game):
    game.at(100, kill={"Nexus": 1, "Probe": 6}, buildings=BASE | {"CommandCenter": 4})
    assert "base_trade" not in game.at(120, lose={"OrbitalCommand": 1, "SCV": 2}, home=True).kinds


def test_no_supply_is_asked_for_while_workers_die(game):
    game.at(100, lose={"SCV": 2}, home=True).at(200, **BLOCKED).at(324).at(325)
    assert said(game) == [(325, "unblock")]


def test_no_drones_are_ordered_in_the_minute_after_a_battle():
    def first_order(**casualties):
        game = Account().game(player=PLAYER.but(race="Zerg")).at(1, **ZERG)
        game.at(100, **casualties)
        for loop in range(160, 2000, 160):
            game.at(loop, minerals=350)
        return next(a.loop for a in game.advice if a.check and a.check.unit == "Drone")

    assert first_order() < 600 and first_order(lose={"Roach": 5}) > 100 + 1344


@pytest.mark.parametrize(("marines", "told"), [(2, False), (6, True)])
def test_no_base_is_asked_for_with_no_army_to_hold_it(game, marines, told):
    game.at(6100, units={"SCV": 18, "Marine": marines}, minerals=400).at(6500)
    assert ((6500, "expand") in said(game)) == told


def test_a_retreat_is_called_while_the_fight_is_on(game):
    assert said(losing_fight(game.at(10, units=ARMY), 100)) == [(164, "retreat")]


def test_not_after_one_volley_nor_while_running_nor_with_little_left():
    volley = Account().game().at(10, units=ARMY).at(100, lose={"Marine": 1})
    volley.at(300, lose={"Marine": 15}, kill={"Marine": 1})
    running = Account().game().at(10, units=ARMY)
    for loop in (100, 132, 164):
        running.at(loop, lose={"Marine": 5})
    beaten = losing_fight(Account().game().at(10, units=ARMY | {"Marine": 10}), 100)
    assert volley.advice == running.advice == beaten.advice == []


def test_an_order_waits_for_a_reading_of_the_bank_and_stays_within_it(game):
    game.at(1, buildings=BASE | {"Barracks": 12}, supply_cap=80, minerals=490, mineral_income=3000)
    game.at(100, lose={"Marine": 5}, home=True, fresh=False).at(160, fresh=True, promised=150)
    assert [(advice.loop, advice.check.count) for advice in game.advice] == [(160, 6)]


def test_supply_is_shown_as_the_game_shows_it(game):
    game.at(100, supply_used=101.5, supply_cap=103, minerals=200)
    assert "At 102/103," in game.advice[0].text


@pytest.mark.parametrize(
    ("state", "told"),
    [
        ({"last_scouted": 0}, "Scout with an SCV, and check whether they have expanded"),
        ({"last_scouted": 0, "pending": {"SCV": 1, "Reaper": 1}}, None),
        ({"last_scouted": 0, "enemies": ("Zergling",)}, None),
        ({"last_scouted": 900}, None),
        ({"last_scouted": None}, None),
    ],
)
def test_a_player_who_has_not_looked_is_told_to_scout(game, state, told):
    texts = [advice.text.partition(":")[0] for advice in game.at(2240, **state).advice]
    assert texts == ([told] if told else [])


def test_so_is_one_whose_last_look_is_old(game):
    (advice,) = game.at(5100, last_scouted=1000).advice
    assert advice.text.startswith("Scout with a scan") and advice.text.endswith("was at 0:44.")


PROTOSS = {
    "units": {"Probe": 60, "Zealot": 12},
    "buildings": {"Nexus": 3, "Pylon": 9, "Gateway": 8, "CyberneticsCore": 1},
    "pending": {"Probe": 3},
    "workers": 66,
    "supply_cap": 150,
    "minerals": 3000,
    "gas": 900,
}


@pytest.mark.parametrize(("attacker", "unit"), [("Marine", "Zealot"), ("Battlecruiser", "Stalker")])
def test_the_units_that_are_asked_for_can_shoot_at_what_is_attacking(attacker, unit):
    game = Account().game(player=PLAYER.but(race="Protoss"))
    game.at(100, **PROTOSS, lose={"Zealot": 4}, home=True, attackers=(attacker,))
    for loop in range(260, 2600, 160):
        game.at(loop)
    units = [advice.check.unit for advice in game.advice if advice.check and advice.check.unit]
    assert len(units) > 1 and set(units) == {unit}


@pytest.mark.parametrize(("mined", "unit"), [(6, "Stalker"), (30, "Zealot")])
def test_in_a_mixed_attack_they_can_shoot_at_each_part_that_does_real_harm(mined, unit):
    game = Account().game(player=PLAYER.but(race="Protoss"))
    quiet = PROTOSS | {"minerals": 0, "units": {"Probe": 60, "Zealot": 50}}
    game.at(100, **quiet, lose={"Zealot": mined}, home=True, attackers=("WidowMine",))
    game.at(120, lose={"Zealot": 2}, home=True, attackers=("Battlecruiser",))
    for loop in range(260, 1400, 160):
        game.at(loop, minerals=3000)
    assert {a.check.unit for a in game.advice if a.check and a.check.unit} == {unit}


@pytest.mark.parametrize(
    ("met", "told"),
    [
        ({"lose": {"Marine": 10}, "kill": {"Marine": 2}}, False),
        ({"lose": {"Marine": 2}, "kill": {"Marine": 10}}, True),
        ({"sighted": {"Marine": 50}, "enemies": ("Marine",)}, False),
    ],
)
def test_no_base_is_asked_for_in_front_of_a_stronger_army(game, met, told):
    game.at(6000, units={"SCV": 18, "Marine": 8}, **met).at(6300, sighted={}, minerals=400)
    assert ("expand" in [advice.play for advice in game.at(6700).at(7000).advice]) == told


def test_no_units_are_asked_for_against_dark_templar_that_cannot_be_seen():
    game = Account().game(player=PLAYER.but(race="Protoss"))
    met = {"attackers": ("DarkTemplar",), "enemies": ("DarkTemplar",)}
    game.at(100, **PROTOSS, lose={"Zealot": 4}, home=True, **met)
    assert [advice.check.building for advice in game.advice] == ["RoboticsFacility"]


@pytest.mark.parametrize(
    ("pending", "minerals", "slip"),
    [({"SupplyDepot": 1}, 450, False), ({}, 350, False), ({}, 450, True)],
    ids=["supply is coming", "saving for a base", "neither"],
)
def test_a_block_that_an_opening_plans_is_no_slip(game, pending, minerals, slip):
    opening = {"supply_used": 15, "supply_cap": 15, "minerals": minerals, "pending": pending}
    game.at(640, **opening).at(800).at(960, supply_cap=23).at(8100, result="loss")
    (review,) = game.values("sc2.reviews")
    assert ("unblock" in [advice.play for advice in game.advice]) == slip
    assert ("blocks" in [cost.kind for cost in review.costs]) == slip
    assert (review.scorecard.measures["seconds_blocked"] > 0) == slip
