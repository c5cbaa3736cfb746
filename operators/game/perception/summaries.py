"""Sums moments up into phases, and phases into arcs."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import Literal, get_args

from reactivex import compose

from quarkmind.model.durable import Panes
from quarkmind.model.game.catalog import army_of, value_of
from quarkmind.model.game.frame import Frame
from quarkmind.model.game.moments import Summary, Theme
from quarkmind.model.record import Record
from quarkmind.operators.durable.aggregate import aggregate
from quarkmind.operators.durable.folding import Window
from quarkmind.operators.durable.shapes import Session, Tumbling
from quarkmind.operators.game.analysis import FrameAnalysis, runs
from quarkmind.operators.game.perception.moments import MOMENTS
from quarkmind.operators.game.perception.tables import PerceptionTables, Period, SummaryState
from quarkmind.operators.stage import Operator, on, stage

PHASE_LOOPS, PHASE_MOMENTS = 672, 5
ARC_LOOPS, ARC_PHASES = 1344, 3

THEMES: tuple[Theme, ...] = get_args(Theme)


class PhaseEnded(Record):
    phase: Period
    theme: str
    frame: Frame


@stage(emits=(Summary, PhaseEnded))
def summarise_phases(tables: PerceptionTables) -> Operator:
    """Close a phase when it is long or full enough. It takes the gravest theme of its moments.

    Keyed by player, on the game clock. Keeps each game's open phase.
    """
    phases = tables.phases

    def close(window: Window[FrameAnalysis, Period]) -> Iterator[Record]:
        phase, analysis = window.value, window.record
        if analysis and runs("summaries", analysis.game.setup):
            themes = (MOMENTS[kind].theme or "building up" for kind in phase.parts)
            theme = min(themes, key=THEMES.index, default="building up")
            yield _summary("phase", theme, phase, analysis.frame)
            yield PhaseEnded(phase=phase, theme=theme, frame=analysis.frame)

    def full(phase: Period, analysis: FrameAnalysis) -> object:
        return len(phase.parts) >= PHASE_MOMENTS or analysis.frame.result

    return compose(
        aggregate(
            FrameAnalysis,
            phases,
            Tumbling(PHASE_LOOPS, aligned=False),
            by=attrgetter("frame.game"),
            at=attrgetter("frame.loop"),
            zero=lambda analysis: _period_from(analysis.frame),
            add=lambda phase, analysis: _with(phase, *(moment.kind for moment in analysis.moments)),
            full=full,
            row=Panes,
        ),
        on(Window, close),
    )


@stage(emits=Summary)
def summarise_arcs(tables: PerceptionTables) -> Operator:
    """Close an arc with the phase that makes it long or full enough.

    Keyed by player, on the game clock. Keeps each game's open arc, and the last that closed.
    """
    arcs, latest = tables.arcs, tables.summaries

    def full(arc: Period, ended: PhaseEnded) -> object:
        frame = ended.frame
        return frame.loop - arc.since >= ARC_LOOPS or len(arc.parts) >= ARC_PHASES or frame.result

    def close(window: Window[PhaseEnded, Period]) -> Iterator[Record]:
        if ended := window.record:
            theme = ", then ".join(theme for theme, _ in groupby(window.value.parts))
            arc = _summary("arc", theme, window.value, ended.frame)
            latest[arc.game] = SummaryState(last_arc=arc.text, period=window.value, closed=arc.loop)
            yield arc

    return compose(
        aggregate(
            PhaseEnded,
            arcs,
            Session(),
            by=attrgetter("frame.game"),
            at=attrgetter("frame.loop"),
            zero=lambda ended: ended.phase.but(parts=()),
            add=lambda arc, ended: _with(arc, ended.theme),
            full=full,
            row=Panes,
        ),
        on(Window, close),
    )


def _period_from(frame: Frame) -> Period:
    return Period(since=frame.loop, workers=frame.workers, army=value_of(army_of(frame.units)))


def _with(period: Period, *parts: str) -> Period:
    return period.but(parts=period.parts + parts) if parts else period


def _summary(level: Literal["phase", "arc"], theme: str, start: Period, frame: Frame) -> Summary:
    end = _period_from(frame)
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
