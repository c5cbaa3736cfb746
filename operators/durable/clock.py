"""Event time."""

from collections.abc import Callable, Iterator
from operator import attrgetter

from quarkmind.model.table import Clock, Deadline, Due, Table
from quarkmind.operators.stage import Operator, R, on

_ROW = "clock"
_AT = attrgetter("at")


def now(clock: Table[Clock]) -> int:
    row = clock.get(_ROW)
    return row.now if row else 0


def keep_time(
    clock: Table[Clock],
    deadlines: Table[Deadline],
    kinds: tuple[type[R], ...],
    time_of: Callable[[R], int],
) -> Operator:
    """Move the key's clock to each record of these kinds, firing the deadlines on the way.

    The clock never goes back. A deadline fires once, as `Due`, with the clock at its own time, so
    the result is the same whether a tick or a later record brought it about.
    """

    def move_to(time: int) -> None:
        row = clock.get(_ROW)
        if row is None or time > row.now:
            clock[_ROW] = Clock(now=time)

    def advance(record: R) -> Iterator[R | Due]:
        until = time_of(record)
        while deadlines and min(map(_AT, deadlines.values())) <= until:
            at, name = min((row.at, name) for name, row in deadlines.items())
            del deadlines[name]
            move_to(at)
            yield Due(name=name, at=now(clock), until=until)
        move_to(until)
        yield record

    return on(kinds, advance)
