"""Keeps a request until its one reply or its deadline."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from reactivex import compose

from quarkmind.model.durable import Pending
from quarkmind.model.record import FOREVER, Tick
from quarkmind.model.table import Table
from quarkmind.operators.durable.common import EVENT_TIME, By, need_functions
from quarkmind.operators.durable.timers import when_due
from quarkmind.operators.stage import Operator, declare, on

Request = TypeVar("Request")
Reply = TypeVar("Reply")


@dataclass(slots=True)
class Settled(Generic[Request, Reply]):
    """The one outcome of a request."""

    request: Request
    reply: Reply | None
    """None if the wait ended first."""


@dataclass(frozen=True)
class Requests(Generic[Request]):
    """The requests that await a reply, for a stage that opens them or gives up on them itself."""

    table: Table[Pending[Request]]

    def __contains__(self, name: str) -> bool:
        return name in self.table

    def all(self) -> list[Request]:
        return [row.request for row in self.table.values()] if self.table else []

    def open(self, name: str, request: Request, until: int | None = None) -> None:
        """With no `until`, it waits for ever."""
        self.table[name] = Pending(at=FOREVER if until is None else until, request=request)

    def abandon(self, which: Callable[[Request], object]) -> Iterator[Request]:
        """Stop waiting for these, one at a time. Their replies will be ignored."""
        for name, row in self.table.items() if self.table else ():
            if which(row.request) and self.table.pop(name, None):
                yield row.request

    def settle(
        self,
        kind: type[Reply],
        answers: By[Reply],
        matches: Callable[[Request, Reply], bool] = lambda *_: True,
    ) -> Operator:
        """Replace the first reply to a request with `Settled`, or emit one at its deadline.

        Other replies pass on.
        """
        steps = self._end_waits(kind, answers, matches, Settled)
        return declare("request_reply", steps, (Settled, kind), self)

    def _end_waits(
        self,
        kind: type[Reply],
        answers: By[Reply],
        matches: Callable[[Request, Reply], bool],
        outcome: Callable[[Request, Reply | None], object],
    ) -> Operator:
        """Emit each request's one `outcome`: of its first reply, or of None at its deadline."""

        def receive(reply: Reply) -> Iterator[object]:
            row = self.table.get(name := answers(reply))
            if row and matches(row.request, reply):
                del self.table[name]
                yield outcome(row.request, reply)
            else:
                yield reply

        def give_up(name: str, row: Pending[Request], _: Tick) -> Iterator[object]:
            del self.table[name]
            yield outcome(row.request, None)

        return compose(on(kind, receive), when_due(self.table, give_up))


def request_reply(
    request: type[Request],
    reply: type[Reply],
    table: Table[Pending[Request]],
    *,
    by: By[Request],
    answers: By[Reply],
    timeout: float,
    matches: Callable[[Request, Reply], bool] = lambda *_: True,
    at: Callable[[Request], int | None] = EVENT_TIME,
) -> Operator:
    """Give each request exactly one `Settled`: with its reply, or without after `timeout`.

    `by` names a request and `answers` gives that name from a reply. Where names are reused,
    `matches` tells a late reply from the right one, and a new request settles the one it replaces.
    Requests pass on, as do replies that settle nothing. If `at` gives None, there is no timeout.
    """
    need_functions("request_reply", by=by, answers=answers)
    requests = Requests(table)

    def keep(record: Request) -> Iterator[Request | Settled[Request, Reply]]:
        name, since = by(record), at(record)
        if earlier := table.pop(name, None):
            yield Settled(earlier.request, None)
        requests.open(name, record, None if since is None else since + int(timeout))
        yield record

    steps = compose(on(request, keep), requests.settle(reply, answers, matches))
    return declare("request_reply", steps, request, table)
