"""The strategy specialist: a router, and the three strategies that it chooses among."""

from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from typing import cast

from reactivex import compose

from quarkmind.model.game.advice import Route
from quarkmind.model.game.clock import LOOPS_PER_MINUTE
from quarkmind.model.game.frame import Strategy
from quarkmind.model.record import Record
from quarkmind.operators.game.agent.case import AgentTables, Campaign, Case, Stance
from quarkmind.operators.game.analysis import Began, gated
from quarkmind.operators.game.selection import STRATEGY, Selection, TrustTables, select
from quarkmind.operators.stage import Operator, stage

_MOST_WORKERS = 54
_FULL_ARMY = 5000
_MARGINS = {"press": 1.3, "hold": 2.0}  # over the enemy's army, before an attack
_PRESSURE_ENDS = 7 * LOOPS_PER_MINUTE


def adaptive(case: Case) -> Stance:
    """Arm while the enemy is ahead in army or making only that; otherwise grow."""
    position, enemy = case.position, case.enemy
    all_in = enemy.bases == 1 and enemy.production >= 2 and position.army_value < 600
    behind = all_in or enemy.army > position.army_value or case.lean == "arm"
    safe = position.army_value >= 400 * position.bases or case.lean == "expand"
    grow = safe and not behind and position.saturated
    return Stance(
        workers=_MOST_WORKERS,
        bases=min(position.bases + grow, 3),
        barracks=1 + 3 * position.bases,
        tanks=position.bases > 1,
        attack_at=_enough_against(case, 2000),
        army_first=behind,
    )


def early_pressure(case: Case) -> Stance:
    """Stay on one base and attack with the first Marines. If that has not won, play on."""
    if case.frame.loop >= _PRESSURE_ENDS:
        return adaptive(case)
    return Stance(
        workers=18, bases=1, barracks=5, tanks=False, attack_at=_enough_against(case, 600)
    )


def economic_expansion(case: Case) -> Stance:
    """Three bases before an army."""
    position = case.position
    bases = position.bases + position.bases_coming
    return Stance(
        workers=_MOST_WORKERS,
        bases=min(position.bases + 1, 3),
        barracks=1 if bases < 3 else 10,
        tanks=bases >= 3,
        attack_at=_enough_against(case, 3000),
    )


def _enough_against(case: Case, least: int) -> int:
    margin = _MARGINS.get(case.lean or "", 1.6)
    return min(max(least, round(margin * case.enemy.army)), _FULL_ARMY)


STRATEGIES: Mapping[Strategy, Callable[[Case], Stance]] = {
    "adaptive": adaptive,
    "early_pressure": early_pressure,
    "economic_expansion": economic_expansion,
}


@stage(emits=Route)
def route_strategy(agent: AgentTables, trusted: TrustTables) -> Operator:
    """Give each game one strategy, by trust and seeded by the game's id.

    Keyed by player. Keeps the game's campaign.
    """
    campaigns, trust = agent.campaigns, trusted.trust

    def route(began: Began) -> Iterator[Record]:
        game = began.game
        selection = (
            Selection(agent=game.setup.strategy, reason="you asked for it")
            if game.setup.strategy
            else select(STRATEGY, list(STRATEGIES), trust, game.id, game.began)
        )
        strategy = cast(Strategy, selection.agent)
        campaigns[game.id] = Campaign(strategy=strategy)
        yield Route(
            at=game.began, game=game.id, loop=game.loop, strategy=strategy, reason=selection.reason
        )

    return gated("router", Began, route, keep=True)


@stage(emits=Case)
def follow_strategy() -> Operator:
    """Each strategy sets the stance in the cases that were routed to it. It keeps nothing."""
    return reduce(compose, map(_plugin, STRATEGIES))


def _plugin(strategy: Strategy) -> Operator:
    def plan(case: Case) -> Iterator[Record]:
        mine = case.campaign.strategy == strategy
        yield case.but(stance=STRATEGIES[strategy](case)) if mine else case

    return gated(strategy, Case, plan)
