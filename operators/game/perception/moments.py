"""Moments that come of the player's own state."""

from collections.abc import Iterator

from quarkmind.model.game.catalog import basic
from quarkmind.model.game.moments import Moment, MomentState
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.game.lifecycle import FrameAnalysis
from quarkmind.operators.game.modes import gated
from quarkmind.operators.game.perception.conditions import CONDITIONS
from quarkmind.operators.game.position import Position
from quarkmind.operators.stage import Operator

ARMY_SHIFT = 0.3
_SMALLEST_ARMY = 1000  # below this value, a few units would be a shift
_COLLAPSE = 0.35  # of the most supply that the player has had


def detect_moments(watches: Table[MomentState]) -> Operator:
    """Publish each look's moments, then pass it on with the conditions that still stand.

    Keyed by player, on the game clock. Keeps, per game, since when each condition has held. Only
    fresh frames are judged, so that no moment rests on an old reading of supply or bank.
    """

    def detect(analysis: FrameAnalysis) -> Iterator[Record]:
        frame, watch = analysis.frame, watches.get(analysis.game.id) or MomentState()
        moments = list(analysis.moments)
        if frame.fresh:
            position = Position(analysis.game.setup.player.race, frame)
            before, watch = watch, _watched(position, watch)
            moments += [
                _moment(analysis, kind) for kind in watch.standing if kind not in before.standing
            ]
            if shift := _army_shift(analysis, position.army_value, watch.army_mark):
                moments.append(shift)
                watch = watch.but(army_mark=position.army_value)
            watches[frame.game] = watch
        ending = (
            frame.result or not frame.playing or frame.supply_used < _COLLAPSE * watch.peak_supply
        )
        if ending and not watch.ending:
            moments.append(analysis.moment("game_ending", "The game is ending"))
            watches[frame.game] = watch.but(ending=True)
        yield from moments
        standing = (*watch.standing, "game_ending") if ending else watch.standing
        yield analysis.but(moments=tuple(moments), standing=standing)

    return gated("moments", FrameAnalysis, detect)


def _watched(position: Position, watch: MomentState) -> MomentState:
    loop = position.frame.loop
    bases = position.frame.started.get(basic(position.race, "base").name, 0)
    if bases > watch.bases_started:
        watch = watch.but(bases_started=bases, last_expansion=loop)
    since = {
        kind: watch.since.get(kind, loop)
        for kind, condition in CONDITIONS.items()
        if condition.holds(position, watch)
    }
    return watch.but(
        since=since,
        standing=tuple(kind for kind in since if loop - since[kind] >= CONDITIONS[kind].lasting),
        peak_supply=max(watch.peak_supply, position.frame.supply_used),
    )


def _moment(analysis: FrameAnalysis, kind: str) -> Moment:
    frame = analysis.frame
    text = CONDITIONS[kind].text.format(
        used=frame.supply_used,
        cap=frame.supply_cap,
        workers=frame.workers,
        minerals=frame.minerals,
        gas=frame.gas,
    )
    return analysis.moment(kind, text)


def _army_shift(analysis: FrameAnalysis, army: int, mark: int) -> Moment | None:
    if max(army, mark) < _SMALLEST_ARMY or abs(army - mark) <= ARMY_SHIFT * mark:
        return None
    change = "grown" if army > mark else "shrunk"
    text = f"Your army has {change} from {mark:,} to {army:,} in value"
    return analysis.moment("army_shift", text, change)
