"""Fights are cut once, by time and place, and the replay adds both sides to them."""

import pytest

from quarkmind.model.game.clock import game_time, loops
from tests.support.game.mirror import RAID, clash, every, mirror, reviewed

pytestmark = pytest.mark.slow

ATTACK = clash("4:28", {"Stalker": 4}, {"Stalker": 2}, away=True)


def test_fights_at_one_time_in_two_places_are_two():
    attack, raid = reviewed(mirror(clashes=[ATTACK, RAID])).fights
    assert (game_time(attack.loop), attack.where, attack.attacker) == ("4:27", "away", "own")
    assert (attack.own.lost, attack.enemy.lost) == ({"Stalker": 4}, {"Stalker": 2})
    assert (raid.where, raid.attacker, raid.own.lost) == ("home", "enemy", {"Probe": 15})


@pytest.mark.parametrize(("second", "count"), [("6:10", 1), ("6:16", 2)])
def test_a_lull_ends_a_fight(second, count):
    clashes = [clash(at, {"Stalker": 4}) for at in ("6:00", second)]
    assert len(reviewed(mirror(clashes=clashes)).fights) == count


def test_each_side_has_the_same_fights_the_other_way_round():
    game = mirror(enemy={"PhotonCannon": [loops(100)]}, clashes=[ATTACK, RAID])
    assert reviewed(game, 2).fights == tuple(fight.flipped() for fight in reviewed(game).fights)


def test_a_fight_has_what_stood_as_it_began():
    early, late = loops(100), loops(260)
    enemy = {"PhotonCannon": [early, late], "ProtossGroundWeaponsLevel1": [early]}
    own = {"PhotonCannon": [early], "ProtossGroundArmorsLevel1": [late]}
    (fight,) = reviewed(mirror(own, enemy, [ATTACK])).fights
    assert (fight.own.army, fight.own.defence, fight.own.levels) == ({"Stalker": 6}, {}, (0, 0))
    assert (fight.enemy.defence, fight.enemy.levels) == ({"PhotonCannon": 1}, (1, 0))
    assert (fight.own.detection, fight.enemy.detection) == (False, True)


def odds(own=(), enemy=(), lost=4, **where):
    (fight,) = reviewed(mirror(own, enemy, [clash("6:00", {"Stalker": lost}, **where)])).fights
    return fight.expected


def test_the_odds_of_a_fight_go_by_its_start_and_not_its_result():
    assert odds(lost=4) == odds(lost=10) == 0.5
    cannons = {"PhotonCannon": [loops(100)] * 4}
    assert odds(enemy=cannons, away=True) < odds(away=True) < 0.5 < odds(at_home=True)
    assert odds({"Stalker": every(10, 130, 400)}) > 0.6
