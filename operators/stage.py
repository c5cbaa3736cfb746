"""The two shapes that stateful operators take.

A pipeline carries records of several types. A stage acts on its own type and lets the rest pass.
Each record that it yields runs through the rest of the pipeline before the stage continues.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from reactivex import Observable, abc

Operator: TypeAlias = Callable[[Observable[Any]], Observable[Any]]
R = TypeVar("R")
Handler: TypeAlias = Callable[[R], Iterable[object] | None]


def on(kind: type[R] | tuple[type[R], ...], handle: Handler[R]) -> Operator:
    """Replace each record of this type with whatever `handle` yields."""
    return _Stage(kind, handle, keep=False)


def after(kind: type[R] | tuple[type[R], ...], handle: Handler[R]) -> Operator:
    """Pass each record of this type on, then follow it with whatever `handle` yields."""
    return _Stage(kind, handle, keep=True)


@dataclass(frozen=True)
class _Stage:
    kind: type | tuple[type, ...]
    handle: Handler[Any]
    keep: bool

    def __call__(self, source: Observable[Any]) -> Observable[Any]:
        if isinstance(source, _Stages):
            return _Stages(source.upstream, (*source.stages, self))
        return _Stages(source, (self,))


class _Stages(Observable[Any]):
    """Neighbouring stages share one subscription, and a record skips those that would ignore it.

    Otherwise passing records along costs more than acting on them. Stock operators can stand
    anywhere between stages.
    """

    def __init__(self, upstream: Observable[Any], stages: tuple[_Stage, ...]) -> None:
        super().__init__(self._connect)
        self.upstream, self.stages = upstream, stages

    def _connect(
        self, observer: abc.ObserverBase[Any], scheduler: abc.SchedulerBase | None = None
    ) -> abc.DisposableBase:
        routes = _Routes(None, None, observer.on_next)
        for stage in reversed(self.stages):
            routes = _Routes(stage, routes, observer.on_next)
        return self.upstream.subscribe(
            lambda record: routes[type(record)](record),
            observer.on_error,
            observer.on_completed,
            scheduler=scheduler,
        )


class _Routes(dict[type, Callable[[Any], None]]):
    """For each type, what runs a record from one stage to the end."""

    def __init__(
        self, stage: _Stage | None, onward: "_Routes | None", emit: Callable[[Any], None]
    ) -> None:
        self._stage, self._onward, self._emit = stage, onward, emit

    def __missing__(self, kind: type) -> Callable[[Any], None]:
        stage, onward = self._stage, self._onward
        if stage is None or onward is None:
            return self.setdefault(kind, self._emit)
        if not issubclass(kind, stage.kind):
            return self.setdefault(kind, onward[kind])
        handle, pass_on = stage.handle, onward[kind] if stage.keep else None

        def run(record: Any) -> None:
            if pass_on:
                pass_on(record)
            for result in handle(record) or ():
                onward[type(result)](result)

        return self.setdefault(kind, run)
