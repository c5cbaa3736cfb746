"""Windowed folds. A record counts in the windows of its own time, or in none."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar, cast

from reactivex import compose

from quarkmind.model.durable import Deadline, Late, Panes, Windows
from quarkmind.model.errors import WiringError
from quarkmind.model.table import Table
from quarkmind.operators.durable.common import EVENT_TIME, At, By, T, need_functions, one_group
from quarkmind.operators.durable.folding import Aligned, Chained, Folding, Sessions, Window
from quarkmind.operators.durable.shapes import Hopping, Session, Shape, Tumbling
from quarkmind.operators.durable.timers import when_due
from quarkmind.operators.stage import Kinds, Operator, Step, as_tuple, declare

A = TypeVar("A")

_FOLDINGS: dict[type, type[Folding]] = {Hopping: Aligned, Session: Sessions, Tumbling: Chained}


def aggregate(
    kind: Kinds[T],
    table: Table[Any],
    shape: Shape,
    *,
    by: By[T] = one_group,
    zero: Callable[[T], A],
    add: Callable[[A, T], A],
    merge: Callable[[A, A], A] | None = None,
    grace: float = 0,
    emit: Literal["close", "change", "never"] = "close",
    full: Callable[[A, T], object] | None = None,
    at: At[T] = EVENT_TIME,
    row: type[Panes[Any]] = Windows,
) -> Operator:
    """Fold a group's records into windows, and emit each `Window` as it closes or changes.

    With "never", the table is there for other stages to read. A window stays open for `grace` past
    its end, and a record that comes later is noted as `Late`. Records pass on, after the windows
    that they close.

    `zero` starts a pane, given the record that opens it. `merge` joins the folds of two sessions,
    the earlier first, when a record comes between them. `full` closes a session or an unaligned
    window early, with the record just added. `row` is the table's row type: `Windows` close by
    their key's records and ticks, and `Panes` only by their group's, as a clock of its own needs.
    """
    need_functions("aggregate", by=by, zero=zero, add=add)
    if isinstance(shape, Tumbling) and shape.aligned:
        shape = Hopping(shape.size, shape.size)
    if grace < 0:
        raise WiringError("aggregate: grace cannot be negative")
    if full and isinstance(shape, Hopping):
        raise WiringError("aggregate: an aligned window cannot close early")
    if grace and (full or isinstance(shape, Tumbling)):
        raise WiringError("aggregate: a window that ends at one of its records takes no grace")
    if grace and isinstance(shape, Session) and not merge:
        raise WiringError("aggregate: with grace, a record can join two sessions, so give `merge`")
    windows = _FOLDINGS[type(shape)](
        table, row(), shape, int(grace), by, at, zero, add, merge, full, emit
    )
    combines = isinstance(windows, Aligned) and issubclass(row, Deadline) and emit != "change"
    combine = cast(Aligned, windows).combine if combines else None
    steps: list[Operator] = [Step(as_tuple(kind), windows.take, keep=False, combine=combine)]
    if issubclass(row, Deadline):
        steps.append(when_due(table, windows.close_on_tick))
    emits: tuple[type, ...] = (*as_tuple(kind), Late, *([] if emit == "never" else [Window]))
    return declare("aggregate", compose(*steps), emits, table)
