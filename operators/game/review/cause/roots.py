"""Goes one step back from a lost fight, to a decision. The first rule that the replay bears out
gives the root."""

from collections.abc import Callable, Sequence

from quarkmind.operators.game.review.cause import battle, readiness
from quarkmind.operators.game.review.cause.finding import Finding
from quarkmind.operators.game.review.cause.scene import Scene

_RULES: Sequence[Callable[[Scene], Finding | None]] = (
    readiness.no_detection,
    readiness.no_anti_air,
    readiness.rush,
    readiness.unarmed,
    readiness.army_away,
    readiness.raid,
    battle.gamble,
    battle.static_defence,
    battle.poor_odds,
    battle.outnumbered,
    battle.upgrade_timing,
    battle.unspent,
    battle.upgrades,
    battle.reinforced,
    battle.a_little_smaller,
    battle.execution,
)


def explain_fight(scene: Scene) -> Finding:
    found = next(finding for rule in _RULES if (finding := rule(scene)))
    if scene.is_base_trade:
        return found._replace(kind="base_trade")
    return found._replace(kind="raid") if scene.is_raid and found.kind == "fight" else found
