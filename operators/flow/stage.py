"""The two shapes that stateful operators take.

A pipeline carries records of several types. A stage acts on its own type and lets the rest pass.
Each record that it yields runs through the rest of the pipeline before the stage continues.
"""

from collections.abc import Callable, Iterable
from typing import TypeAlias, TypeVar

from reactivex import Observable, abc

from quarkmind.model.record import Record

Operator: TypeAlias = Callable[[Observable[Record]], Observable[Record]]
R = TypeVar("R", bound=Record)
Handler: TypeAlias = Callable[[R], Iterable[Record] | None]


def on(kind: type[R] | tuple[type[R], ...], handle: Handler[R]) -> Operator:
    """Replace each record of this type with whatever `handle` yields."""
    return _stage(kind, handle, keep=False)


def after(kind: type[R] | tuple[type[R], ...], handle: Handler[R]) -> Operator:
    """Pass each record of this type on, then follow it with whatever `handle` yields."""
    return _stage(kind, handle, keep=True)


def _stage(kind: type[R] | tuple[type[R], ...], handle: Handler[R], keep: bool) -> Operator:
    # Stock flat_map subscribes anew for every record and hands its items to a scheduler.
    def operator(source: Observable[Record]) -> Observable[Record]:
        def subscribe(
            observer: abc.ObserverBase[Record], scheduler: abc.SchedulerBase | None = None
        ) -> abc.DisposableBase:
            emit = observer.on_next
            matches: dict[type, bool] = {}  # isinstance is slow on pydantic classes

            def on_next(record: Record) -> None:
                try:
                    mine = matches[type(record)]
                except KeyError:
                    mine = matches[type(record)] = isinstance(record, kind)
                if keep or not mine:
                    emit(record)
                if mine:
                    for result in handle(record) or ():  # type: ignore[arg-type]
                        emit(result)

            return source.subscribe(
                on_next, observer.on_error, observer.on_completed, scheduler=scheduler
            )

        return Observable(subscribe)

    return operator
