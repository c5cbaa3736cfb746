"""A review's cause, odds, builds and measures in words, the same wherever they are shown."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from quarkmind.model.game.catalog import TYPES, UPGRADES, army_of, fold, label, value_of
from quarkmind.model.game.clock import game_time, loops
from quarkmind.model.game.fights import Attacker, Force, ReviewedFight
from quarkmind.model.game.frame import Player, Setup
from quarkmind.model.game.hindsight import Build, Ground
from quarkmind.model.game.measures import LEAGUES, MEASURES
from quarkmind.model.game.review import Cause, CauseKind, Comparison, Drill, Odds, Review, Root
from quarkmind.model.wording import plural

CAUSES: Mapping[CauseKind, str] = {
    "raid": "a raid on your workers",
    "all_in": "an early attack",
    "tech": "tech that you were not ready for",
    "fight": "a bad fight",
    "base_trade": "a base trade",
    "failed_attack": "an early attack of your own that failed",
    "economy": "a slower economy",
    "unspent": "unspent money",
    "left": "leaving before it was decided",
    "unclear": "no single cause",
}
"""What lost a game."""
_WINNING: Mapping[CauseKind, str] = {
    "raid": "a raid on their workers",
    "all_in": "your early attack",
    "tech": "tech that they were not ready for",
    "fight": "a good fight",
    "base_trade": "a base trade",
    "failed_attack": "holding their early attack",
    "economy": "a stronger economy",
    "unspent": "their unspent money",
    "left": "they left",
    "unclear": "no single cause",
}
ROOTS: Mapping[Root, str] = {
    "no_detection": "no detection",
    "no_anti_air": "too little anti-air",
    "unscouted": "not scouted",
    "greed": "too little army",
    "army_away": "your army was away",
    "undefended": "an unguarded base",
    "slow_pull": "workers pulled too late",
    "static_defence": "into static defence",
    "poor_odds": "taken at poor odds",
    "gamble": "no economy behind it",
    "upgrade_timing": "just before an upgrade",
    "upgrades": "behind in upgrades",
    "workers": "too few workers",
    "expansion": "a late base",
    "earlier_raids": "workers lost earlier",
    "earlier_fights": "units lost earlier",
    "reinforcements": "too few reinforcements",
    "good_odds": "lost from good odds",
}
"""What a root adds to its cause, where it adds anything."""
WHERE: Mapping[Ground, str] = {"home": "your side", "field": "midfield", "away": "their side"}
_CAME: Mapping[Attacker, str] = {
    "own": "you attacked",
    "enemy": "they attacked",
    "neither": "you met",
}
FIGHT_ODDS = (
    "Odds are the chance of losing less army than them. They allow for ground, static defence, "
    "upgrades and race, so the smaller army can be the favourite. A raid has none."
)
_BARS = "▁▂▃▄▅▆▇█"
_BEFORE_A_TURN = loops(8)
_SHOWS_WITHIN, _STILL_AHEAD = loops(45), 0.7
_TOGETHER = loops(20)


def lost_to(cause: Cause) -> str:
    """A loss's cause and root, in a few words."""
    root = ROOTS.get(cause.root) if cause.root else None
    return CAUSES[cause.kind] + (f" ({root})" if root else "")


def cause_in_brief(review: Review) -> str:
    if not review.cause:
        return ""
    return _WINNING[review.cause.kind] if review.result == "win" else lost_to(review.cause)


def fight_place(fight: ReviewedFight) -> str:
    return f"{WHERE[fight.where]}, {_CAME[fight.attacker]}"


def fight_odds(fight: ReviewedFight) -> str:
    """They are of a trade between armies, which says little of a raid."""
    armies = sum(value_of(army_of(force.lost)) for force in (fight.own, fight.enemy))
    return (
        percent(fight.expected)
        if 2 * armies >= fight.own.lost_value + fight.enemy.lost_value
        else "–"
    )


def losses(force: Force) -> str:
    workers = force.workers_lost
    return f"{force.lost_value:,}" + (f" ({plural(workers, 'worker')})" if workers else "")


def cause_title(review: Review) -> str:
    assert review.cause
    if review.result == "win":
        return f"Why you won: {_WINNING[review.cause.kind]}"
    return f"Why you lost: {CAUSES[review.cause.kind]}"


def odds_around_turn(review: Review) -> tuple[Odds, Odds] | None:
    """The odds just before the game turned and just after, if it did."""
    cause, odds = review.cause, review.odds
    if not cause or not odds or (cause.end <= cause.loop and cause.fight is None):
        return None
    before = next((p for p in reversed(odds) if p.loop <= cause.loop - _BEFORE_A_TURN), odds[0])
    soon = [point for point in odds if 0 <= point.loop - cause.end <= _SHOWS_WITHIN] or odds[-1:]
    return before, (max if review.result == "win" else min)(soon, key=lambda point: point.win)


def odds_swing(review: Review) -> str:
    """How the odds moved across the turn. It is empty if there was none."""
    if not (around := odds_around_turn(review)):
        return ""
    before, after = around
    losers = [1 - point.win if review.result == "win" else point.win for point in around]
    if losers[1] >= min(losers[0], _STILL_AHEAD):
        return "The odds go by numbers alone, and do not show this turn."
    return (
        f"Your chance of winning went from {percent(before.win)} at {game_time(before.loop)} "
        f"to {percent(after.win)} at {game_time(after.loop)}."
    )


def percent(chance: float) -> str:
    return f"{percentage(chance)}%"


def percentage(chance: float) -> int:
    """No game is ever certain."""
    return round(100 * min(max(chance, 0.01), 0.99))


def sparkline(values: Sequence[float], low: float, high: float) -> str:
    top = len(_BARS) - 1
    return "".join(
        _BARS[round(top * (v - low) / (high - low)) if high > low else 3] for v in values
    )


def openings(review: Review) -> str:
    sides = (("You", review.opening), ("They", review.opponent_opening))
    return " ".join(f"{who} opened with {opening}." for who, opening in sides if opening)


def league(player: Player) -> str:
    return f"your best league so far is {LEAGUES[player.league - 1]}" if player.league else ""


def ratings(setup: Setup) -> str:
    own, other = setup.player.mmr, setup.opponents[0].mmr if setup.one_on_one else None
    if own and other:
        return f"{own} MMR against {other}"
    return f"{own} MMR" if own else f"against {other} MMR" if other else ""


class BuildRow(NamedTuple):
    loop: int
    supply: int
    text: str


def build_rows(build: Build, until: int, units: int | None = None) -> list[BuildRow]:
    """A build order as players write one: no workers, and a run of one thing on one line.

    With `units`, each type of unit or supply building gets only that many lines.
    """
    runs: list[tuple[int, int, str, bool]] = []
    counts: Counter[int] = Counter()
    latest: dict[tuple[str, bool], int] = {}
    lines: Counter[str] = Counter()
    for step in build:
        name = fold(step.name)
        if step.loop > until or step.is_worker:
            continue
        run = latest.get((name, step.proxy))
        if run is None or step.loop - runs[run][0] > _TOGETHER:
            lines[name] += 1
            if units is not None and _is_routine(name) and lines[name] > units:
                continue
            run = latest[name, step.proxy] = len(runs)
            runs.append((step.loop, step.supply, name, step.proxy))
        counts[run] += 1
    return [
        BuildRow(loop, supply, _step_text(name, counts[run], proxy))
        for run, (loop, supply, name, proxy) in enumerate(runs)
    ]


def _is_routine(name: str) -> bool:
    return name in TYPES and (not TYPES[name].is_building or TYPES[name].role == "supply")


def _step_text(name: str, count: int, proxy: bool) -> str:
    text = UPGRADES[name].label if name in UPGRADES else label(name)
    return f"{'proxy ' * proxy}{text}" + (f" ×{count}" if count > 1 else "")


class MeasureRow(NamedTuple):
    title: str
    value: str
    peers: str
    above: str
    wins: str
    opponents: str
    verdict: str
    """Against the first figure beside it: "better", "worse", or empty for much the same."""


def measure_rows(review: Review) -> list[MeasureRow]:
    return [_measure_row(row) for row in (review.standing.comparisons if review.standing else ())]


def _measure_row(row: Comparison) -> MeasureRow:
    definition, others = MEASURES[row.measure], (row.peers, row.above, row.wins, row.opponents)
    against = next((figure for figure in others if figure is not None), None)
    verdict = "" if against is None else definition.verdict(row.value, against)
    peers, above, wins, opponents = ("–" if n is None else definition.shown(n) for n in others)
    value = definition.shown(row.value)
    return MeasureRow(definition.title, value, peers, above, wins, opponents, verdict)


def measure_columns(review: Review) -> dict[str, str]:
    """The headings of the fields of `MeasureRow` that hold a figure to compare with."""
    if not (standing := review.standing):
        return {}
    headings = {
        "peers": standing.peers,
        "above": standing.above or "",
        "wins": "Your wins",
        "opponents": "Opponents",
    }
    return {
        field: heading
        for field, heading in headings.items()
        if any(getattr(row, field) is not None for row in standing.comparisons)
    }


def standing_note(review: Review) -> str:
    note = f"Medians of {review.setup.player.race} players in amateur tournament games."
    if measure_columns(review).keys() & {"wins", "opponents"}:
        note += " Where those do not fit this patch or are too few, the medians are of your"
        note += " recent wins and of the opponents that you met, of any race."
    return note


def costs_note(review: Review) -> str:
    if review.lost_by is None or review.loop - review.lost_by < _TOGETHER:
        return ""
    return f"Fights, raids, blocks and banks after {game_time(review.lost_by)} are left out."


def drill_note(drill: Drill, set_in: str = "last time") -> str:
    return "; ".join(filter(None, (drill_purpose(drill), drill_score(drill, set_in))))


def drill_purpose(drill: Drill) -> str:
    """It is empty once the drill is judged, when "the game" would be taken for another."""
    reasons = ["what lost you the game"] * drill.follows_cause
    reasons += ["what cost you most"] * drill.follows_cost
    purposes = [f"for {' and '.join(reasons)}"] * bool(reasons)
    purposes += [f"your focus for {drill.held + 1} games"] * bool(drill.held)
    return "; ".join(purposes) if drill.status == "open" else ""


def drill_score(drill: Drill, set_in: str) -> str:
    """What the player scored on it, or in the game that set it, which `set_in` names."""
    if drill.status == "unplayed":
        return "this game could not test it"
    shown = MEASURES[drill.measure].shown
    if drill.status != "open":
        return "" if drill.actual is None else f"you had {shown(drill.actual)}"
    return "" if drill.last is None else f"{set_in}: {shown(drill.last)}"
