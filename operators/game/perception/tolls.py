"""The casualties of the last few seconds, which show how a fight is going right now."""

from collections import Counter
from operator import attrgetter

from reactivex import compose
from reactivex import operators as ops

from quarkmind.model.durable import Panes
from quarkmind.model.game.catalog import TYPES, army_of, value_of
from quarkmind.model.game.frame import Frame
from quarkmind.model.game.moments import Toll
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.durable.aggregate import Window, aggregate
from quarkmind.operators.durable.windows import Hopping
from quarkmind.operators.game.lifecycle import FrameAnalysis
from quarkmind.operators.stage import Operator, branch, on, stage

STEP, STEPS = 32, 5


class Casualties(Record):
    analysis: FrameAnalysis


@stage(emits=(FrameAnalysis, Casualties))
def count_tolls(tolls: Table[Panes[Toll]]) -> Operator:
    """Add to each frame with casualties a toll for each of the last five steps of 32 loops.

    Keyed by player, on the game clock. Keeps a hopping window for each game.
    """

    def sort(analysis: FrameAnalysis) -> tuple[Record]:
        frame = analysis.frame
        return (Casualties(analysis=analysis) if frame.losses or frame.kills else analysis,)

    def with_tolls(window: Window[Casualties, Toll]) -> FrameAnalysis:
        assert window.record
        steps = range(window.start // STEP, window.end // STEP)
        return window.record.analysis.but(tolls=tuple(window.panes.get(n, _NONE) for n in steps))

    return compose(
        on(FrameAnalysis, sort),
        aggregate(
            Casualties,
            tolls,
            Hopping(STEPS * STEP, STEP),
            by=attrgetter("analysis.frame.game"),
            at=attrgetter("analysis.frame.loop"),
            zero=lambda _: _NONE,
            add=lambda toll, casualties: _added(toll, casualties.analysis.frame),
            emit="change",
            row=Panes,
        ),
        branch(Window, ops.map(with_tolls)),
        on(Casualties, lambda _: ()),
    )


_NONE = Toll()


def _added(toll: Toll, frame: Frame) -> Toll:
    # A Baneling that dies has usually done its job.
    army = army_of(Counter(one.type for one in frame.losses if one.type != "Baneling"))
    away = Counter(one.type for one in frame.kills if not one.at_home and one.type in TYPES)
    at_home = Counter(one.type for one in (*frame.losses, *frame.kills) if one.at_home)
    return Toll(
        lost=toll.lost + value_of(army),
        killed=toll.killed + value_of(Counter(one.type for one in frame.kills)),
        razed=toll.razed + value_of(away) - value_of(army_of(away)),
        at_home=toll.at_home + value_of(at_home),
    )
