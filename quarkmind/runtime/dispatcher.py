"""Calls the model for the pool's pending requests, by priority and a few at a time."""

import asyncio
import heapq
from collections.abc import Awaitable, Callable
from typing import NamedTuple, TypeAlias

from quarkmind.model.llm import ModelReply, ModelRequest, Priority

Responder: TypeAlias = Callable[[ModelRequest], Awaitable[ModelReply]]


class _Ticket(NamedTuple):
    priority: int
    at: int
    key: str
    id: str


class Dispatcher:
    """Mirrors the `pool.pending` table. A reply counts once the pool has removed its row."""

    def __init__(self, respond: Responder, concurrency: int) -> None:
        self._respond = respond
        self._concurrency = concurrency
        self._requests: dict[tuple[str, str], ModelRequest] = {}
        self._waiting: list[_Ticket] = []
        self._started: dict[_Ticket, asyncio.Task[ModelReply]] = {}
        self.on_finished: Callable[[], None] = lambda: None

    def __len__(self) -> int:
        return len(self._requests)

    def note(self, key: str, name: str, request: ModelRequest | None) -> None:
        if request is None:
            if gone := self._requests.pop((key, name), None):
                task = self._started.pop(_ticket(key, gone), None)
                if task:
                    task.cancel()
        elif (key, name) not in self._requests:
            self._requests[key, name] = request
            heapq.heappush(self._waiting, _ticket(key, request))

    def forget(self, owned: Callable[[str], bool]) -> None:
        """Abandon the requests of keys that this process no longer holds."""
        for key, name in [row for row in self._requests if owned(row[0])]:
            self.note(key, name, None)

    def start_calls(self) -> None:
        """Fill the free slots. Background work leaves one free, so it never delays an answer."""
        running = sum(not task.done() for task in self._started.values())
        while ticket := self._first_waiting():
            spare = ticket.priority == Priority.BACKGROUND and self._concurrency > 1
            if running >= self._concurrency - spare:
                return
            heapq.heappop(self._waiting)
            task = asyncio.ensure_future(self._respond(self._requests[ticket.key, ticket.id]))
            task.add_done_callback(lambda _: self.on_finished())
            self._started[ticket] = task
            running += 1

    def finished(self) -> list[tuple[str, ModelReply]]:
        """The replies that are ready, with their keys."""
        return [(t.key, task.result()) for t, task in self._started.items() if task.done()]

    def most_urgent(self) -> tuple[str, ModelRequest]:
        waiting = self._first_waiting()
        ticket = min([*self._started, *([waiting] if waiting else [])])
        return ticket.key, self._requests[ticket.key, ticket.id]

    async def reply_to(self, key: str, request: ModelRequest) -> ModelReply:
        """Wait for one reply, keeping the other slots busy meanwhile."""
        ticket = _ticket(key, request)
        while not (ticket in self._started and self._started[ticket].done()):
            self.start_calls()
            running = [task for task in self._started.values() if not task.done()]
            await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
        return self._started[ticket].result()

    def _first_waiting(self) -> _Ticket | None:
        while self._waiting:
            ticket = self._waiting[0]
            if (ticket.key, ticket.id) in self._requests and ticket not in self._started:
                return ticket
            heapq.heappop(self._waiting)
        return None


def _ticket(key: str, request: ModelRequest) -> _Ticket:
    return _Ticket(request.priority, request.at, key, request.id)
