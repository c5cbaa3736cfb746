"""The casualties of the last few seconds, which show how a fight is going right now."""

from collections import Counter
from operator import attrgetter

from reactivex import compose
from reactivex import operators as ops

from quarkmind.model.durable import Panes
from quarkmind.model.game.catalog import TYPES, army_of, value_of
from quarkmind.model.game.frame import Frame
from quarkmind.model.record import Record
from quarkmind.operators.durable.aggregate import aggregate
from quarkmind.operators.durable.folding import Window
from quarkmind.operators.durable.shapes import Hopping
from quarkmind.operators.game.analysis import FrameAnalysis, Losses
from quarkmind.operators.game.perception.tables import PerceptionTables
from quarkmind.operators.stage import Operator, branch, on, stage

STEP, STEPS = 32, 5


class WithCasualties(Record):
    analysis: FrameAnalysis


@stage(emits=(FrameAnalysis, WithCasualties))
def count_losses(tables: PerceptionTables) -> Operator:
    """Add to each frame with casualties the value lost in each of the last five steps of 32 loops.

    Keyed by player, on the game clock. Keeps a hopping window for each game.
    """
    recent_losses = tables.losses

    def sort(analysis: FrameAnalysis) -> tuple[Record]:
        frame = analysis.frame
        return (WithCasualties(analysis=analysis) if frame.losses or frame.kills else analysis,)

    def with_losses(window: Window[WithCasualties, Losses]) -> FrameAnalysis:
        assert window.record
        steps = range(window.start // STEP, window.end // STEP)
        return window.record.analysis.but(
            recent_losses=tuple(window.panes.get(n, _NONE) for n in steps)
        )

    return compose(
        on(FrameAnalysis, sort),
        aggregate(
            WithCasualties,
            recent_losses,
            Hopping(STEPS * STEP, STEP),
            by=attrgetter("analysis.frame.game"),
            at=attrgetter("analysis.frame.loop"),
            zero=lambda _: _NONE,
            add=lambda losses, casualties: _added(losses, casualties.analysis.frame),
            emit="change",
            row=Panes,
        ),
        branch(Window, ops.map(with_losses)),
        on(WithCasualties, lambda _: ()),
    )


_NONE = Losses()


def _added(losses: Losses, frame: Frame) -> Losses:
    # A Baneling that dies has usually done its job.
    army = army_of(Counter(one.type for one in frame.losses if one.type != "Baneling"))
    away = Counter(one.type for one in frame.kills if not one.at_home and one.type in TYPES)
    at_home = Counter(one.type for one in (*frame.losses, *frame.kills) if one.at_home)
    return Losses(
        lost=losses.lost + value_of(army),
        killed=losses.killed + value_of(Counter(one.type for one in frame.kills)),
        razed=losses.razed + value_of(away) - value_of(army_of(away)),
        at_home=losses.at_home + value_of(at_home),
    )
