"""Moments that come of the player's own state."""

from collections.abc import Iterator

from quarkmind.model.durable import Held
from quarkmind.model.game.catalog import basic
from quarkmind.model.game.moments import Moment, MomentState
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.durable.sustained import Conditions
from quarkmind.operators.game.lifecycle import FrameAnalysis
from quarkmind.operators.game.modes import gated
from quarkmind.operators.game.perception.conditions import CONDITIONS
from quarkmind.operators.game.position import Position
from quarkmind.operators.stage import Operator, stage

ARMY_SHIFT = 0.3
_SMALLEST_ARMY = 1000  # below this value, a few units would be a shift
_COLLAPSE = 0.35  # of the most supply that the player has had


@stage(emits=(Moment, FrameAnalysis))
def detect_moments(states: Table[MomentState], held: Table[Held]) -> Operator:
    """Publish each frame's moments, then pass it on with the conditions that still stand.

    Keyed by player, on the game clock. Keeps, per game, since when each condition has held. Only
    fresh frames are judged, so that no moment rests on an old reading of supply or bank.
    """
    conditions = Conditions(held)

    def detect(analysis: FrameAnalysis) -> Iterator[Record]:
        frame, state = analysis.frame, states.get(analysis.game.id) or MomentState()
        moments = list(analysis.moments)
        if frame.fresh:
            position = Position(analysis.game.setup.player.race, frame)
            state = _updated(state, position)
            holding = {k: c.lasting for k, c in CONDITIONS.items() if c.holds(position, state)}
            lasted = conditions.observe(frame.game, holding, frame.loop)
            moments += [_moment(analysis, kind) for kind in lasted]
            if shift := _army_shift(analysis, position.army_value, state.army_mark):
                moments.append(shift)
                state = state.but(army_mark=position.army_value)
            states[frame.game] = state
        ending = (
            frame.result or not frame.playing or frame.supply_used < _COLLAPSE * state.peak_supply
        )
        if ending and not state.ending:
            moments.append(analysis.moment("game_ending", "The game is ending"))
            states[frame.game] = state.but(ending=True)
        yield from moments
        standing = conditions[frame.game].standing + (("game_ending",) if ending else ())
        yield analysis.but(moments=tuple(moments), standing=standing)

    return gated("moments", FrameAnalysis, detect)


def _updated(state: MomentState, position: Position) -> MomentState:
    frame = position.frame
    bases = frame.started.get(basic(position.race, "base").name, 0)
    if bases > state.bases_started:
        state = state.but(bases_started=bases, last_expansion=frame.loop)
    return state.but(peak_supply=max(state.peak_supply, frame.supply_used))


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
