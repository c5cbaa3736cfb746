"""Seeded, simulated players, through the whole pipeline."""

import json
from random import Random

import pytest

from quarkmind.model.record import HOUR
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.game.selection import COACHING, HALF_LIFE, Evidence
from tests.support.game.account import BLOCKED, Account

pytestmark = pytest.mark.slow

BLOCKS_PER_GAME = 6


def play(account, number, builds_depot, slow=None, **setup):
    """A game of supply blocks. `builds_depot` is asked after each piece of advice."""
    account.records.clear()
    game = account.game(f"game{number}", began=number * HOUR, **setup)
    coach = game.values("sc2.briefings")[0].coach
    for block in range(BLOCKS_PER_GAME):
        loop = 100 + 3000 * block
        game.at(loop, **BLOCKED)
        if coach != slow:
            game.reply(json.dumps({"option": "A", "text": "Start a Supply Depot."}))
        game.at(loop + 200, supply_used=28, start={"SupplyDepot": int(builds_depot(coach))})
        game.at(loop + 500, pending={"SCV": 1, "CommandCenter": 1})
    game.at(20_000, result="win")
    return coach


def habit(random, chance, heeded=None, heed=0.0):
    return lambda coach: (coach == heeded and random.random() < heed) or random.random() < chance


def trusted(account, dimension=COACHING.merit):
    rows = account.rows("trust")
    return {name.split("/")[1]: row.on(dimension, 0).mean for name, row in rows.items()}


@pytest.fixture
def account(monkeypatch):
    # Drills are evidence too; test_drills.py looks at them alone.
    monkeypatch.setattr("quarkmind.operators.game.review.drills.choose_targets", lambda *_: ())
    return Account(answering=False)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("chance", [0.1, 0.45, 0.85])
def test_a_player_who_ignores_all_advice_trusts_no_coach_however_easy_it_is(account, chance, seed):
    ignoring = habit(Random(seed), chance)
    for number in range(100):  # every other game is a replay, where nobody hears the coach
        play(account, 1000 * seed + number, ignoring, heard=number % 2 == 1)
    assert set(trusted(account)) == set(PLAYBOOK.coaches)
    assert max(trusted(account).values()) < 0.15


@pytest.mark.parametrize("heeded", PLAYBOOK.coaches)
def test_a_player_who_heeds_one_coach_gets_that_coach(account, heeded):
    heeding = habit(Random(heeded), chance=0.45, heeded=heeded, heed=0.8)
    coaches = [play(account, number, heeding, heard=True) for number in range(50)]
    assert coaches[20:].count(heeded) >= 0.8 * 30
    assert trusted(account)[heeded] == pytest.approx(0.8, abs=0.1)


def test_a_slow_coach_falls_under_the_latency_floor_and_is_passed_over(account):
    play(account, 0, lambda _: True, slow="rally", heard=True, coach="rally")
    record = account.rows("trust")["coaching/rally"]
    assert trusted(account)["rally"] > 0.8
    assert COACHING.floors_missed(record, HOUR) == ["response-latency"]
    assert "rally" not in {play(account, n, lambda _: True, heard=True) for n in range(1, 15)}


def test_advice_that_nobody_heard_moves_chance_rates_and_never_trust(account):
    play(account, 0, lambda _: True, slow="rally", coach="rally")
    assert account.rows("trust") == {}
    assert account.rows("chances")["unblock"].met > BLOCKS_PER_GAME - 1


@pytest.mark.parametrize("heard", [True, False])
def test_a_game_teaches_nothing_the_second_time(account, heard):
    def lessons():
        return [account.rows(table) for table in ("trust", "chances", "history")]

    coach, learned = play(account, 0, lambda _: True, heard=heard), lessons()
    assert (play(account, 0, lambda _: True, heard=heard), lessons()) == (coach, learned)


def test_evidence_halves_in_ninety_days():
    aged = Evidence(alpha=9, beta=3, observations=10).aged(HALF_LIFE)
    assert (aged.alpha, aged.beta, aged.observations) == (5, 2, 5)
