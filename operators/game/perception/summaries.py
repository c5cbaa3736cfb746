"""Sums moments up into phases, and phases into arcs."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Literal

from quarkmind.model.game.catalog import army_of, value_of
from quarkmind.model.game.frame import Frame
from quarkmind.model.game.moments import Stretch, Summary, SummaryState
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.game.lifecycle import FrameAnalysis
from quarkmind.operators.game.modes import gated
from quarkmind.operators.stage import Operator

PHASE_LOOPS, PHASE_MOMENTS = 672, 5
ARC_LOOPS, ARC_PHASES = 1344, 3

# A phase takes the first theme that one of its moments belongs to.
_THEMES: Mapping[str, frozenset[str]] = {
    "under attack": frozenset({"base_under_attack", "building_lost", "workers_lost"}),
    "fighting": frozenset({"battle_started", "battle_going_badly", "battle_ended"}),
    "held up": frozenset({"supply_block", "workers_stalled", "resources_floating"}),
    "skirmishing": frozenset({"first_contact", "tech_transition", "scout_lost"}),
}
_QUIET = "building up"


def summarise(chronicles: Table[SummaryState]) -> Operator:
    """Close a phase when it is long or full enough, and an arc likewise.

    Keyed by player, on the game clock. Keeps, per game, the open phase and the open arc.
    """

    def chronicle(analysis: FrameAnalysis) -> Iterator[Record]:
        frame, last = analysis.frame, analysis.frame.result is not None
        row = stored = chronicles.get(frame.game)
        if row is None:
            row = SummaryState(phase=_opened(frame), arc=_opened(frame))
        if analysis.moments:
            row = row.but(phase=_with(row.phase, *(moment.kind for moment in analysis.moments)))
        if last or _is_over(row.phase, frame, PHASE_LOOPS, PHASE_MOMENTS):
            themes = (theme for theme, kinds in _THEMES.items() if kinds & {*row.phase.parts})
            phase = _summary("phase", next(themes, _QUIET), row.phase, frame)
            row = row.but(phase=_opened(frame), arc=_with(row.arc, phase.theme))
            yield phase
            if last or _is_over(row.arc, frame, ARC_LOOPS, ARC_PHASES):
                theme = ", then ".join(theme for theme, _ in groupby(row.arc.parts))
                arc = _summary("arc", theme, row.arc, frame)
                row = row.but(arc=_opened(frame), last_arc=arc.text)
                yield arc
        if row is not stored:
            chronicles[frame.game] = row
        yield analysis

    return gated("summaries", FrameAnalysis, chronicle)


def _opened(frame: Frame) -> Stretch:
    return Stretch(since=frame.loop, workers=frame.workers, army=value_of(army_of(frame.units)))


def _with(stretch: Stretch, *parts: str) -> Stretch:
    return stretch.but(parts=stretch.parts + parts)


def _is_over(stretch: Stretch, frame: Frame, most_loops: int, most_parts: int) -> bool:
    return frame.loop - stretch.since >= most_loops or len(stretch.parts) >= most_parts


def _summary(level: Literal["phase", "arc"], theme: str, start: Stretch, frame: Frame) -> Summary:
    end = _opened(frame)
    numbers = f"workers {start.workers} to {end.workers}, army value {start.army:,} to {end.army:,}"
    return Summary(
        at=frame.at,
        game=frame.game,
        loop=frame.loop,
        level=level,
        since=start.since,
        theme=theme,
        text=f"{theme.capitalize()}: {numbers}.",
    )
