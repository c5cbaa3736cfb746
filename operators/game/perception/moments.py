"""Finds each frame's moments. A kind of moment is one entry in one of three tables."""

from collections.abc import Iterator, Mapping

from quarkmind.model.game.catalog import basic
from quarkmind.model.game.moments import Moment
from quarkmind.model.record import Record
from quarkmind.operators.durable.sustained import Conditions
from quarkmind.operators.game.analysis import FrameAnalysis, gated
from quarkmind.operators.game.perception.conditions import CONDITIONS, Condition
from quarkmind.operators.game.perception.events import EVENTS, Event, Scene, is_ending
from quarkmind.operators.game.perception.tables import MomentState, PerceptionTables
from quarkmind.operators.game.perception.turns import TURNS, Turn
from quarkmind.operators.game.position import Position
from quarkmind.operators.stage import Operator, stage

MOMENTS: Mapping[str, Event | Turn | Condition] = {**EVENTS, **TURNS, **CONDITIONS}
"""Every kind of moment. One with no tier never prompts advice."""

ARMY_SHIFT = 0.3
_SMALLEST_ARMY = 1000  # below this value, a few units would be a shift
_STANDING = {kind: event.stands for kind, event in EVENTS.items() if event.stands}


@stage(emits=(Moment, FrameAnalysis))
def detect_moments(tables: PerceptionTables) -> Operator:
    """Publish each frame's moments, then pass it on with the kinds that still stand.

    Keyed by player, on the game clock. Keeps, per game, since when each condition has held. Only
    fresh frames are held to conditions, so that none rests on an old reading of supply or bank.
    """
    states, held = tables.moments, tables.conditions
    conditions = Conditions(held)

    def find(scene: Scene) -> Iterator[tuple[str, str, str | None]]:
        analysis, position, before, state = scene
        if analysis.intel is not analysis.intel_before or state is not before:
            for kind, event in EVENTS.items():
                yield from ((kind, *finding) for finding in event.find(scene))
            yield from ((kind, TURNS[kind].text, None) for kind in _new_turns(analysis))
        if (frame := analysis.frame).fresh:
            holding = {k: c.lasting for k, c in CONDITIONS.items() if c.holds(position, state)}
            for kind in conditions.observe(frame.game, holding, frame.loop):
                yield kind, CONDITIONS[kind].text.format_map(position.words), None

    def detect(analysis: FrameAnalysis) -> Iterator[Record]:
        frame, before = analysis.frame, states.get(analysis.game.id) or MomentState()
        position = Position(analysis.game.setup.player.race, frame)
        state = _updated(before, position) if frame.fresh else before
        if frame.result or (not state.ending and is_ending(analysis, state)):
            state = state.but(ending=True)
        if state is not before:
            states[frame.game] = state
        moments = tuple(
            Moment(
                at=frame.at,
                game=frame.game,
                loop=frame.loop,
                kind=kind,
                tier=MOMENTS[kind].tier,
                text=text,
                subject=subject,
            )
            for kind, text, subject in find(Scene(analysis, position, before, state))
        )
        yield from moments
        events = (kind for kind, stands in _STANDING.items() if stands(analysis, state))
        yield analysis.but(moments=moments, standing=(*conditions[frame.game].standing, *events))

    return gated("moments", FrameAnalysis, detect)


def _updated(state: MomentState, position: Position) -> MomentState:
    frame, army, mark = position.frame, position.army_value, state.army_mark
    bases = frame.started.get(basic(position.race, "base").name, 0)
    if bases > state.bases_started:
        state = state.but(bases_started=bases, last_expansion=frame.loop)
    shifted = max(army, mark) >= _SMALLEST_ARMY and abs(army - mark) > ARMY_SHIFT * mark
    return state.but(
        peak_supply=max(state.peak_supply, frame.supply_used), army_mark=army if shifted else mark
    )


def _new_turns(analysis: FrameAnalysis) -> list[str]:
    """One that another open fight has taken is no news."""
    new = {kind for fight in analysis.intel.fights for kind in fight.noted}
    for fight in analysis.intel_before.fights:
        if fight not in analysis.fights_ended:
            new -= set(fight.noted)
    return [kind for kind in TURNS if kind in new]
