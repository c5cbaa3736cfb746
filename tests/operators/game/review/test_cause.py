"""A loss's turn, the decision behind it, and the drill that answers it."""

from dataclasses import replace

import pytest

from quarkmind.model.game.clock import game_time, loops
from quarkmind.model.game.measures import MEASURES
from quarkmind.operators.game.review.fight_measures import fight_measures
from tests.support.game.account import Account, real_recording
from tests.support.game.mirror import MOPPING_UP, ONE_BASE, RAID, clash, every, mirror, reviewed

pytestmark = pytest.mark.slow

ROUT = {"Stalker": 9}, {"Stalker": 1}
MORE_STALKERS = {"Stalker": every(12, 130, 400)}
ROOTS = {
    "undefended": (
        {"clashes": [RAID, MOPPING_UP]},
        "raid",
        "The game turned at 4:30, when their Stalkers killed 15 of your Probes. That base had no",
        "worst_raid",
    ),
    "slow_pull": (
        {
            "own": {"PhotonCannon": [loops(100)]},
            "enemy": {"Oracle": [loops(200)]},
            "clashes": [RAID | {"by": "Oracle"}],
        },
        "raid",
        "went on dying for 13 s beside 1 Photon Cannon",
        "worst_raid",
    ),
    "army_away": (
        {"clashes": [clash("4:25", {"Stalker": 2}, {"Stalker": 2}, away=True), RAID]},
        "raid",
        "Your army was away, in the fight of 4:25",
        "worst_raid",
    ),
    "even_odds": (
        {"clashes": [clash("6:00", {"Stalker": 10}, {"Stalker": 1})]},
        "fight",
        "you met their Stalkers in the open and lost 1,750 in resources to kill 175",
        "worst_fight",
    ),
    "good_odds": (
        {"own": MORE_STALKERS, "clashes": [clash("6:00", {"Stalker": 17})]},
        "fight",
        "It was lost from good odds of",
        "worst_fight",
    ),
    "poor_odds": (
        {"enemy": {"Stalker": every(16, 130, 400)}, "clashes": [clash("6:00", *ROUT, away=True)]},
        "fight",
        "You went out to it with an army worth 1,925 against their 2,275, at odds of",
        "worst_attack",
    ),
    "static_defence": (
        {"enemy": {"PhotonCannon": [loops(300)] * 3}, "clashes": [clash("6:00", *ROUT, away=True)]},
        "fight",
        "You took an army worth 1,925 against their 1,925 into 3 Photon Cannons",
        "worst_attack",
    ),
    "upgrade_timing": (
        {"own": {"BlinkTech": [loops(380) - 2720]}, "clashes": [clash("6:00", *ROUT)]},
        "fight",
        "Your Blink finished 20 s after it began",
        "worst_fight",
    ),
    "greed": (
        {"enemy": ONE_BASE, "clashes": [clash("4:40", {"Stalker": 6, "Probe": 20}, at_home=True)]},
        "all_in",
        "They had gone up to only 22 Probes to your 44, on one base",
        "worst_rush",
    ),
    "no_detection": (
        {
            "enemy": {"DarkShrine": [loops(190)], "DarkTemplar": [loops(250)]},
            "clashes": [clash("5:00", {"Probe": 18}, by="DarkTemplar", at_home=True)],
        },
        "tech",
        "no Observer or Photon Cannon there to see Dark Templar; their Dark Shrine dated from 3:10",
        "lost_unseen",
    ),
    "no_anti_air": (
        {
            "own": {"Stalker": [], "Zealot": every(12, 130, 400)},
            "enemy": {"Stalker": [], "Stargate": [loops(150)], "VoidRay": every(40, 130, 400)},
            "clashes": [clash("6:00", {"Zealot": 16}, by="VoidRay")],
        },
        "tech",
        "You had no real anti-air against 5 Void Rays",
        "lost_to_air",
    ),
    "workers": (
        {"own": {"Probe": every(24, 0, 400), "Nexus": [loops(300)]}},
        "economy",
        "theirs dated from 1:25",
        "workers",
    ),
    "unspent": (
        {"own": {"Stalker": [], "Pylon": every(80, 18, 400)}, "bank": 4000},
        "unspent",
        "unspent, to their 100",
        "spending_overall",
    ),
}


@pytest.mark.parametrize("root", ROOTS)
def test_a_cause_goes_back_to_a_decision_and_the_first_drill_answers_it(root):
    game, kind, words, remedy = ROOTS[root]
    review = reviewed(mirror(**game))
    cause, first = review.cause, review.drills[0]
    assert (cause.kind, cause.root) == (kind, root), cause.text
    assert words in cause.text and game_time(cause.loop) in cause.text and cause.lesson
    assert (first.measure, first.follows_cause) == (remedy, True)
    assert all(cost.loop <= cause.end or "Gaps" in cost.title for cost in review.costs)


def test_a_far_heavier_loss_after_the_turn_is_told_but_not_blamed():
    cause = reviewed(
        mirror(clashes=[RAID, MOPPING_UP | {"lost": {"Stalker": 12, "Probe": 30}}])
    ).cause
    assert game_time(cause.loop) == "4:30" and "worst blow after that came at 7:00" in cause.text


def test_a_first_attack_that_finds_no_units_is_blamed_on_that():
    late = {"Stalker": every(20, 300, 400)}
    cause = reviewed(mirror(late, clashes=[RAID | {"killed": {}}])).cause
    assert cause.root == "greed" and "next to no units by then: no army against" in cause.text


def test_leaving_with_the_army_routed_is_not_called_leaving_with_a_chance():
    greedy = {"Probe": every(12, 0, 100) + every(12, 100, 400, 4)}
    cause = reviewed(mirror(greedy, clashes=[clash("7:05", {"Stalker": 12})])).cause
    assert (cause.kind, game_time(cause.loop)) == ("fight", "7:05")


def test_a_game_left_in_its_first_minutes_is_blamed_on_nothing():
    game = mirror({"Probe": []})
    early = [event for event in game.events if event.loop <= loops(150)]
    cause = reviewed(replace(game, loops=loops(150), events=early)).cause
    assert cause.kind == "left" and "before the game showed why" in cause.text
    assert "nothing was decided" not in cause.lesson


def test_a_detector_rules_out_no_detection():
    game = ROOTS["no_detection"][0] | {"own": {"Observer": [loops(200)]}}
    review = reviewed(mirror(**game))
    assert (review.cause.root, review.scorecard.measures["lost_unseen"]) == ("undefended", 0)


def test_a_small_raid_is_not_blamed_for_workers_that_were_never_made():
    lazy = {"Probe": every(12, 0, 160), "Nexus": []}
    cause = reviewed(mirror(lazy, clashes=[clash("2:50", {"Probe": 4}, at_home=True)])).cause
    assert (cause.root, cause.fight) == ("workers", None)


def test_a_loss_to_cloak_outranks_a_focus_on_retreating():
    account = Account()
    first = reviewed(mirror(**ROOTS["even_odds"][0], began=1000), account=account).drills[0]
    then = reviewed(mirror(**ROOTS["no_detection"][0], began=10**7), account=account).drills[0]
    assert (first.measure, then.measure) == ("worst_fight", "lost_unseen")


def test_a_base_trade_gives_what_fell_at_both_bases():
    review = reviewed(real_recording("d06"), 2)
    assert "lost 3,400 in resources in those fights to destroy 6,225" in review.cause.text


def test_a_winner_gets_no_lesson_from_the_losers_slip():
    assert reviewed(mirror(clashes=[RAID]), 2).cause.lesson == ""


def test_the_drill_is_one_that_the_blamed_fight_missed_though_a_later_was_worse():
    later = clash("7:00", {"Probe": 24}, at_home=True)
    review = reviewed(mirror(clashes=[clash("4:30", {"Probe": 18}, at_home=True), later]))
    first = review.drills[0]
    assert (review.blamed.own.workers_lost, first.measure, first.last) == (18, "worst_raid", 24)
    assert first.target <= 10


@pytest.mark.parametrize("name", ["d01", "d02", "d03", "d04", "d05", "d06", "d07"])
def test_a_real_loss_has_one_account_of_its_fights(name):
    game = real_recording(name)
    (loser,) = (number for number, result in game.results.items() if result == "loss")
    review, theirs = reviewed(game, loser), reviewed(game, 3 - loser)
    cause, first, fights = review.cause, review.drills[0], review.fights
    before = [point.win for point in review.odds if point.loop <= cause.loop - loops(8)]
    assert before[-1] >= 0.2 and cause.lesson
    assert first.follows_cause and first.by <= review.loop
    assert not MEASURES[first.measure].meets(first.last, first.target)
    if blamed := review.blamed:
        assert game_time(blamed.loop) in cause.text
    if blamed and blamed.loop < cause.end and not cause.root.startswith("earlier"):
        failed = fight_measures(review, blamed.loop).get(first.measure, first.last)
        assert not MEASURES[first.measure].meets(failed, first.target)
    measures = review.scorecard.measures
    assert measures["worst_fight"] == max(fight.net_loss for fight in fights)
    assert measures["worst_raid"] == max(fight.own.workers_lost for fight in fights)
    for cost in (cost for cost in review.costs if cost.kind in ("fight", "workers_lost")):
        assert cost.loop in {fight.loop for fight in fights}
    assert (theirs.cause.root, theirs.cause.loop) == (cause.root, cause.loop)


def test_a_skirmish_that_was_more_than_won_back_did_not_turn_the_game():
    clashes = [
        clash("6:40", {"Stalker": 3}, {"Stalker": 2}),
        clash("7:10", {"Stalker": 1}, {"Stalker": 8}, away=True),
    ]
    assert reviewed(mirror(clashes=clashes)).cause.root == "left"


@pytest.mark.parametrize(
    ("own", "enemy", "by"),
    [
        ({"Stalker": []}, {"Stalker": []}, "Probe"),
        ({"Stalker": [], "PhotonCannon": [loops(100)] * 6}, {}, "Stalker"),
    ],
    ids=["neither had units", "it had Cannons"],
)
def test_a_side_is_not_called_unarmed_if_it_was_as_well_armed(own, enemy, by):
    attack = clash("3:40", {"Probe": 14}, by=by, at_home=True)
    assert "next to no units" not in reviewed(mirror(own, enemy, [attack])).cause.text
