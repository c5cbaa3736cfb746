"""Calls the model for the pool's pending requests, by priority and a few at a time."""

import asyncio
import heapq
import logging
import traceback
from collections.abc import Awaitable, Callable
from typing import NamedTuple, TypeAlias

from quarkmind.model.llm import Failure, ModelReply, ModelRequest, Priority
from quarkmind.sinks.llm.retry import Outcome, Retry

log = logging.getLogger(__name__)

Responder: TypeAlias = Callable[[ModelRequest], Awaitable[Outcome]]


class _Ticket(NamedTuple):
    priority: int
    at: int
    key: str
    id: str


class Dispatcher:
    """Mirrors the `pool.pending` table. A reply counts once the pool has removed its row.

    A request that waits to retry gives up its slot, and then queues again in its old place.
    A call of a tool takes no slot, so that a slow one delays no other answer.
    """

    def __init__(self, respond: Responder, concurrency: int) -> None:
        self._respond = respond
        self._concurrency = concurrency
        self._requests: dict[tuple[str, str], ModelRequest] = {}
        self._waiting: list[_Ticket] = []
        self._started: dict[_Ticket, asyncio.Task[ModelReply]] = {}
        self._running: set[_Ticket] = set()
        self._turns: dict[_Ticket, asyncio.Event] = {}
        self._new_tool_calls: set[_Ticket] = set()
        self._tool_calls: set[_Ticket] = set()
        self._changed = asyncio.Event()
        self.on_finished: Callable[[], None] = lambda: None
        """Called when a call or a wait to retry has finished."""

    def __len__(self) -> int:
        return len(self._requests)

    @property
    def calls_under_way(self) -> int:
        return len(self._running) + len(self._tool_calls)

    def note(self, key: str, name: str, request: ModelRequest | None) -> None:
        if request is None:
            if gone := self._requests.pop((key, name), None):
                self._running.discard(ticket := _ticket(key, gone))
                self._new_tool_calls.discard(ticket)
                self._tool_calls.discard(ticket)
                self._turns.pop(ticket, None)
                if task := self._started.pop(ticket, None):
                    task.cancel()
        elif (key, name) not in self._requests:
            self._requests[key, name] = request
            if request.tool:
                self._new_tool_calls.add(_ticket(key, request))
            else:
                heapq.heappush(self._waiting, _ticket(key, request))

    def forget(self, gone: Callable[[str, str], bool], started_too: bool = True) -> None:
        """Abandon requests, chosen by key and id, that this process no longer holds."""
        for (key, name), request in list(self._requests.items()):
            if gone(key, name) and (started_too or _ticket(key, request) not in self._started):
                self.note(key, name, None)

    def start_calls(self) -> None:
        """Fill the free slots. Background work leaves one free, so it never delays an answer."""
        while self._new_tool_calls:
            self._tool_calls.add(call := self._new_tool_calls.pop())
            self._start(call)
        while ticket := self._first_waiting():
            spare = ticket.priority == Priority.BACKGROUND and self._concurrency > 1
            if len(self._running) >= self._concurrency - spare:
                return
            heapq.heappop(self._waiting)
            self._running.add(ticket)
            if turn := self._turns.pop(ticket, None):
                turn.set()
            else:
                self._start(ticket)

    def finished(self) -> list[tuple[str, ModelReply]]:
        """The replies that are ready, with their keys."""
        return [(t.key, task.result()) for t, task in self._started.items() if task.done()]

    def most_urgent(self) -> tuple[str, ModelRequest]:
        waiting = self._first_waiting()
        ticket = min([*self._started, *self._new_tool_calls, *([waiting] if waiting else [])])
        return ticket.key, self._requests[ticket.key, ticket.id]

    async def reply_to(self, key: str, request: ModelRequest) -> ModelReply:
        """Wait for one reply, keeping the other slots busy meanwhile."""
        ticket = _ticket(key, request)
        while not (ticket in self._started and self._started[ticket].done()):
            self._changed.clear()
            self.start_calls()
            await self._changed.wait()
        return self._started[ticket].result()

    def _start(self, ticket: _Ticket) -> None:
        request = self._requests[ticket.key, ticket.id]
        self._started[ticket] = asyncio.ensure_future(self._answer(ticket, request))
        self._started[ticket].add_done_callback(lambda _: self._announce())

    async def _answer(self, ticket: _Ticket, request: ModelRequest) -> ModelReply:
        try:
            outcome = await self._respond(request)
            while isinstance(outcome, Retry):
                await self._wait_without_a_slot(ticket, outcome.seconds)
                outcome = await outcome.resume()
        except Exception as error:  # or this one request would stop the runner at every start
            outcome = _crashed(request, error)
        self._running.discard(ticket)
        self._tool_calls.discard(ticket)
        return outcome

    async def _wait_without_a_slot(self, ticket: _Ticket, seconds: float) -> None:
        self._running.discard(ticket)
        self._announce()
        await asyncio.sleep(seconds)
        turn = self._turns[ticket] = asyncio.Event()
        heapq.heappush(self._waiting, ticket)
        self._announce()
        await turn.wait()

    def _announce(self) -> None:
        self._changed.set()
        self.on_finished()

    def _first_waiting(self) -> _Ticket | None:
        while self._waiting:
            ticket = self._waiting[0]
            unstarted = (ticket.key, ticket.id) in self._requests and ticket not in self._started
            if unstarted or ticket in self._turns:
                return ticket
            heapq.heappop(self._waiting)
        return None


def _ticket(key: str, request: ModelRequest) -> _Ticket:
    return _Ticket(request.priority, request.at, key, request.id)


def _crashed(request: ModelRequest, error: Exception) -> ModelReply:
    """The exception's message is left out, as it may quote the prompt."""
    detail = f"the call failed unexpectedly ({type(error).__name__})"
    fields = {"request": request.id, "stack": "".join(traceback.format_tb(error.__traceback__))}
    log.error("no answer for %s: %s", request.account, detail, extra=fields)
    return ModelReply.to(request, failure=Failure(kind="provider", detail=detail))
