"""Follows a record through the stages that are tapped."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from functools import partial
from typing import Any

from msgspec import Struct
from pydantic import BaseModel
from pydantic_core import from_json, to_json

from quarkmind.model.record import Event, Record, Tick
from quarkmind.model.retraction import RETRACTIONS
from quarkmind.model.table import ScanTable
from quarkmind.model.tracing import Move, Shown, Trace, Write
from quarkmind.operators.stage import Guarded, Stage, Step
from quarkmind.runtime.stage_taps import OpenTap
from quarkmind.runtime.state import State


class Tracer:
    def __init__(self, state: State) -> None:
        self._state = state
        self._taps: list[OpenTap] = []
        self._stages: set[str] = set()
        self._moves: list[dict[str, Any]] = []
        self._room = 0
        self._left_out: list[str] = []

    def wrap(self, stage: Stage) -> Stage:
        steps = (replace(s, handle=partial(self._handle, stage.name, s)) for s in stage.steps)
        return replace(stage, steps=tuple(steps))

    def begin(self, taps: list[OpenTap]) -> None:
        """Before each record, with the taps on its key."""
        self._taps, self._moves, self._left_out = taps, [], []
        self._stages = {stage for one in taps for stage in one.tap.stages}
        self._room = max((one.room for one in taps), default=0)

    def end(self, record: Event) -> None:
        every = [Move(**move) for move in self._moves]
        # A tick passes every stage that has a timer.
        acted = [m for m in every if m.emitted or m.wrote or m.error or m.took.type != "Tick"]
        for one in self._taps:
            one.left_out += sum(stage in one.tap.stages for stage in self._left_out)
            if moves := tuple(move for move in acted if move.stage in one.tap.stages):
                trace = Trace(at=record.at, moves=moves)
                one.traces.append(trace.withheld() if isinstance(record, RETRACTIONS) else trace)
                one.room -= len(moves)

    def _handle(self, stage: str, step: Step, record: object) -> Iterable[object] | None:
        if stage in self._stages:
            if len(self._moves) < self._room:
                return self._follow(stage, step, record)
            self._left_out.append(stage)
        return step.handle(record)

    def _follow(self, stage: str, step: Step, record: object) -> Iterator[object]:
        """Later stages run between two of its results, so its writes are noted around each."""
        operator = "" if step.part_of == stage else step.part_of
        move: dict[str, Any] = {"stage": stage, "operator": operator, "emitted": [], "wrote": []}
        self._moves.append(move | {"took": _shown(record), "passed": step.keep})
        move, results = self._moves[-1], _lazily(step, record)
        while True:
            before = len(self._state.undo)
            try:
                result = next(results)
            except StopIteration:
                return
            except Exception as error:
                move["error"] = f"{type(error).__name__}: {error}"
                raise
            finally:
                for table, name, row in self._state.staged_since(before):
                    move["wrote"].append(Write(table=table, name=str(name), value=_as_json(row)))
            if result is record:
                move["passed"] = True
            else:
                move["emitted"].append(_shown(result.result if type(result) is Guarded else result))
            yield result


def _lazily(step: Step, record: object) -> Iterator[object]:
    results = step.handle(record) or ()
    yield from (results,) if isinstance(results, Record) else results


def _shown(value: object) -> Shown:
    kind = Tick if isinstance(value, Tick) else type(value)
    return Shown(type=kind.__name__, value=_as_json(value))


def _as_json(value: object) -> Any:
    """Whatever passes between stages. A tap must never make its record fail."""
    try:
        return from_json(to_json(_plain(value), inf_nan_mode="strings"))
    except (ValueError, TypeError, RecursionError):
        return f"<{type(value).__name__}>"


def _plain(value: Any) -> object:
    if isinstance(value, ScanTable):
        return value.name
    if isinstance(value, BaseModel):
        return _plain(vars(value))
    if isinstance(value, Struct):
        return {name: _plain(getattr(value, name)) for name in value.__struct_fields__}
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, Mapping):
        return {str(name): _plain(one) for name, one in value.items()}
    if isinstance(value, tuple | list | set | frozenset):
        return [*map(_plain, value)]
    return value if isinstance(value, str | int | float | None) else f"<{type(value).__name__}>"
