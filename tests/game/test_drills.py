from random import Random

import pytest

from quarkmind.model.game.clock import LOOPS_PER_MINUTE as MINUTE_MARK
from quarkmind.model.record import HOUR, MINUTE
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.game.selection import COACHING
from tests.game.support import BLOCKED, PLAYER, Account

GOOD = 60  # workers at 5:00, for a player who starts with 18


def review(account, hour, workers, read_at=None, minutes=9, bank=100, **setup):
    """A game played at this hour, and by default reviewed half an hour later."""
    account.records.clear()
    setup.setdefault("reviewed_at", read_at * HOUR if read_at else hour * HOUR + 30 * MINUTE)
    game = account.game(f"game{hour}", began=hour * HOUR, **setup)
    for minute in sorted({min(mark, minutes) for mark in (5, 6, 8)}):
        game.at(minute * MINUTE_MARK, workers=workers, minerals=bank)
    return game.at(minutes * MINUTE_MARK, result="loss").values("sc2.reviews")[0]


def verdicts(found):
    return [(drill.text, drill.status, drill.actual) for drill in found.verdicts]


def merit(account):
    rows = account.rows("trust")
    return {name.split("/")[1]: row.on(COACHING.merit, 0) for name, row in rows.items()}


@pytest.fixture
def account():
    return Account()


def test_a_review_sets_targets_a_step_beyond_the_players_recent_level(account):
    for hour, workers in enumerate((30, 50, 34)):
        found = review(account, hour, workers, bank=1000)
    assert [drill.text for drill in found.drills] == [
        "37 workers by 5:00",
        "Keep your average bank at 850 or less until 8:00",
    ]


def test_a_player_with_no_weakness_still_gets_a_drill(account):
    (drill,) = review(account, 0, GOOD).drills
    assert (drill.text, drill.chance) == ("No supply block before 6:00", 0.3)
    game = account.game("next", began=HOUR).at(160, **BLOCKED).at(320, supply_used=28)
    (found,) = game.at(9 * MINUTE_MARK, result="win").values("sc2.reviews")
    assert verdicts(found) == [("No supply block before 6:00", "missed", 7)]


@pytest.mark.parametrize(("workers", "status"), [(33, "met"), (32, "missed")])
def test_the_next_game_judges_a_drill_and_credits_the_coach_who_set_it(account, workers, status):
    review(account, 0, 30, coach="mentor")
    found = review(account, 1, workers, coach="rally")
    assert verdicts(found) == [("33 workers by 5:00", status, workers)]
    assert list(merit(account)) == ["mentor"]
    assert (merit(account)["mentor"].mean > 0.5) == (status == "met")


@pytest.mark.parametrize("first", [{"read_at": 5}, {"reviewed_at": None}])
def test_a_game_played_before_the_drill_was_given_says_nothing_about_it(account, first):
    review(account, 0, 30, **first)
    assert verdicts(review(account, 1, 40, read_at=5)) == []
    assert merit(account) == {}


def test_another_race_or_an_older_game_leaves_the_drills_open(account):
    given = review(account, 5, 30).drills
    assert verdicts(review(account, 6, 40, player=PLAYER.but(race="Zerg"))) == []
    assert review(account, 1, 40, read_at=7).drills == given
    assert verdicts(review(account, 8, 40)) == [("33 workers by 5:00", "met", 40)]


def test_a_game_that_ends_too_soon_is_no_evidence(account):
    review(account, 0, 30)
    assert verdicts(review(account, 1, 20, minutes=3)) == [("33 workers by 5:00", "unplayed", None)]
    assert merit(account) == {}


def test_reviewing_a_game_twice_shows_the_same_and_counts_once(account):
    review(account, 0, 30)
    first, trust = review(account, 1, 40), merit(account)
    again = review(account, 1, 40, read_at=9)
    assert (again.verdicts, again.drills, merit(account)) == (first.verdicts, first.drills, trust)


def ladder(account, seed, games, heeded=None):
    """A player whose form varies, and who works on a drill only if `heeded` set it."""
    random, found, coaches = Random(seed), None, []
    for hour in range(1000 * seed, 1000 * seed + games):
        workers, bank = round(random.gauss(34, 3)), round(random.gauss(800, 120))
        if found and found.coach == heeded and random.random() < 0.9:
            targets = {drill.measure: drill.target for drill in found.drills}
            workers, bank = targets.get("workers", workers), targets.get("average_bank", bank)
        found = review(account, hour, workers, bank=bank)
        coaches.append(found.coach)
    return coaches


@pytest.mark.parametrize("seed", range(3))
def test_a_ladder_player_who_ignores_drills_trusts_no_coach(account, seed):
    ladder(account, seed, games=80)
    assert set(merit(account)) == set(PLAYBOOK.coaches)
    assert max(evidence.mean for evidence in merit(account).values()) < 0.15


@pytest.mark.parametrize(("seed", "heeded"), list(enumerate(PLAYBOOK.coaches)))
def test_a_ladder_player_who_works_for_one_coach_gets_that_coach(account, seed, heeded):
    assert ladder(account, seed, games=50, heeded=heeded)[20:].count(heeded) >= 0.8 * 30
