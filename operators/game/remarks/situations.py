"""What an advisor is asked to assess: the situation behind a moment, and what is known of it."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from quarkmind.model.game.catalog import army_of, count_role, label, value_of
from quarkmind.model.game.clock import loops
from quarkmind.model.game.moments import Moment, Tier
from quarkmind.operators.game.analysis import FrameAnalysis
from quarkmind.operators.game.phrases import listed, number
from quarkmind.operators.game.position import Position

_ALL_INS_BY = loops(300)
_LEAD = 1.3
_REAL_ARMY = 300


class Situation(NamedTuple):
    name: str
    """Its entry in `assessments.toml`."""
    known: str


def situation(analysis: FrameAnalysis, position: Position, moment: Moment) -> Situation | None:
    """None if there is nothing left to advise on, or nothing to say of this moment."""
    if not (moment.tier and position.frame.workers and position.bases):
        return None
    return _BY_ROLE[moment.tier](analysis, position, moment)


def _own(position: Position) -> str:
    return listed(position.army, most=2) if position.army else "no army"


def _crisis(analysis: FrameAnalysis, position: Position, moment: Moment) -> Situation:
    frame, fight, own = analysis.frame, analysis.intel.fight, position.army_value
    facing = army_of(frame.sighted)
    known = f"{moment.text}. You have {_own(position)}"
    known += f", against {listed(facing, most=2)} in sight" if facing else ""
    if any(casualty.at_home for casualty in frame.losses) or (fight and fight.at_home):
        if own <= value_of(facing) / 3:
            return Situation("defenceless", known)
        if not facing:
            return Situation("hit_at_home", known)
        outnumbered = value_of(facing) > own
        return Situation("outnumbered_at_home" if outnumbered else "holding_at_home", known)
    if own < _REAL_ARMY:
        return Situation("army_gone", known)
    losing = value_of(facing) > own or (fight and fight.value_lost > _LEAD * fight.value_killed)
    winning = facing and own >= _LEAD * value_of(facing)
    return Situation(
        "losing_away" if losing else "winning_away" if winning else "fighting_away", known
    )


def _in_a_crisis(analysis: FrameAnalysis) -> bool:
    return any(fight.noted for fight in analysis.intel.fights)


def _strategic(analysis: FrameAnalysis, position: Position, moment: Moment) -> Situation | None:
    if _in_a_crisis(analysis):
        return None  # the crisis advisors have the floor
    seen, own = analysis.intel.strength, position.army_value
    enemy, production = army_of(seen), count_role(seen, "production")
    news = f"They have {label(moment.subject or '', 2)}. " * (moment.kind == "tech_transition")
    early = analysis.frame.loop < _ALL_INS_BY and own < 2 * _REAL_ARMY
    if early and count_role(seen, "base") == 1 and production >= 2:
        bases = f"one base with {number(production)} production buildings"
        return Situation("all_in", f"{news}You have seen {bases}, and have {_own(position)}")
    if not enemy and count_role(analysis.frame.sighted, "base"):
        known = f"{news}You can see their base and no army there, and you have {_own(position)}"
        return Situation("undefended" if own >= 2 * _REAL_ARMY else "quiet_opening", known)
    if not enemy:
        return Situation(
            "unknown", f"{news}You have {_own(position)}, and do not know what they have"
        )
    known = f"{news}You have {_own(position)}, and they have at least {listed(enemy, most=2)}"
    if value_of(enemy) > _LEAD * own:
        return Situation("behind", known)
    ahead = own >= max(_LEAD * value_of(enemy), 2 * _REAL_ARMY)
    return Situation("ahead" if ahead else "level", known)


_WORKERS = "you have {workers} {worker_plural} on {bases}"
_ECONOMY: Mapping[str, Situation] = {
    "supply_block": Situation("supply", "{text}"),
    "supply_tight": Situation("supply", "{text}"),
    "maxed_out": Situation("maxed", "{text}"),
    "resources_floating": Situation("bank", "{text}, and you have {army}"),
    "late_expansion": Situation("full", f"{_WORKERS}, and {{army}}"),
    "workers_stalled": Situation("few_workers", f"{_WORKERS}, with none in production"),
    "workers_lost": Situation("few_workers", f"{{text}}, and {_WORKERS}"),
    "tech_late": Situation("low_tech", f"{{text}}: {_WORKERS}"),
    "upgrades_idle": Situation("low_tech", "{text}, and you have {army}"),
}


def _economic(analysis: FrameAnalysis, position: Position, moment: Moment) -> Situation | None:
    """Not under attack, when no advisor would talk of expanding."""
    found = _ECONOMY.get(moment.kind)
    if found is None or analysis.frame.threat or _in_a_crisis(analysis) or not position.army:
        return None
    words = position.words | {"text": moment.text, "army": _own(position)}
    return found._replace(known=found.known.format_map(words))


_BY_ROLE: Mapping[Tier, Callable[[FrameAnalysis, Position, Moment], Situation | None]] = {
    "crisis": _crisis,
    "strategic": _strategic,
    "economic": _economic,
}
