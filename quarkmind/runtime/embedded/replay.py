"""Runs history through the embedded runner, in event time and as fast as it can."""

import asyncio
import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from typing import TypeAlias

from quarkmind.model.errors import QuarkMindError
from quarkmind.model.llm import EMBED, Failure, ModelReply, ModelRequest
from quarkmind.model.topic import Envelope
from quarkmind.runtime.dispatcher import Dispatcher
from quarkmind.runtime.embedded.runner import EmbeddedRunner
from quarkmind.runtime.timer_index import TimerIndex
from quarkmind.sinks.llm.pool import ModelPool, stock_reply
from quarkmind.stores.sqlite.ledger import SqliteLedger
from quarkmind.streams.pool import PENDING

Script: TypeAlias = Callable[[ModelRequest], str | Mapping[str, object] | Failure | None]
"""Gives the answer as text or as a JSON object, a failure, or None for the built-in responder's."""

BATCH = 2000
"""Records between two commits, when no model call comes first."""


def scripted_reply(script: Script, request: ModelRequest) -> ModelReply:
    result = script(request)
    if result is None:
        return stock_reply(request)
    if isinstance(result, Failure):
        return ModelReply.to(request, model="scripted", failure=result)
    text = result if isinstance(result, str) else json.dumps(dict(result))
    return ModelReply.to(request, model="scripted", text=text)


class Replay(AbstractContextManager["Replay"]):
    """Waits for each model answer before the clock moves on.

    So the same records and the same answers give the same output. With neither models nor a
    script, the built-in responder answers.
    """

    def __init__(
        self, runner: EmbeddedRunner, models: ModelPool | None = None, script: Script | None = None
    ) -> None:
        self.runner = runner
        self._script = script
        self._models = models or ModelPool(SqliteLedger(runner.store))
        self._loop = asyncio.Runner()
        self._dispatcher = Dispatcher(self._models.respond, self._models.concurrency)
        self._model_has_answered = False
        self._keys: set[str] = set()
        self._timers = {e: TimerIndex(self._keys.__contains__) for e in runner.timed_engines()}
        runner.watch(PENDING, self._dispatcher.note)

    def __exit__(self, *_: object) -> None:
        self._loop.close()

    def run(self, envelopes: Iterable[Envelope]) -> None:
        """Feed records that are in order of time, and commit."""
        self.runner.collect_inbox()
        self.settle()
        for envelope in envelopes:
            self.follow(envelope.key)
            while self.tick(envelope.value.at):
                self.settle()
            self.runner.send(envelope)
            self.settle()
        self.runner.commit()

    def follow(self, key: str) -> None:
        """Keep time for this key. Other keys in the store belong to other histories."""
        if key not in self._keys:
            self._keys.add(key)
            for engine, timers in self._timers.items():
                self.runner.keep_time(engine, timers, key)

    def tick(self, until: int) -> bool:
        """Send a tick for the earliest deadline up to this time, if there is one."""
        first, soonest = None, until + 1
        for engine, timers in self._timers.items():
            if (at := timers.next_at()) is not None and at < soonest:
                first, soonest = engine, at
        if first and (due := self._timers[first].pop_due(soonest)):
            self.runner.tick(first, *due)
        return first is not None

    def step(self) -> bool:
        """Process the next record or, when none is left, answer the most urgent request."""
        if self.runner.step():
            return True
        if not self._dispatcher:
            return False
        key, request = self._dispatcher.most_urgent()
        if self._script:
            reply = scripted_reply(self._script, request)
        elif request.expires is None and not self._models.calls_a_model(request):
            reply = stock_reply(request)
        else:
            reply = self._call(key, request)
        self.runner.resolve(key, reply)
        return True

    def settle(self) -> None:
        self.runner.drain()
        while self._dispatcher and self.step():
            self.runner.drain()
        if self.runner.uncommitted >= BATCH:
            self.runner.commit()
            self.runner.collect_inbox()

    def _call(self, key: str, request: ModelRequest) -> ModelReply:
        self.runner.commit()  # a call is slow and may cost money: keep and show all before it
        reply = self._loop.run(self._dispatcher.reply_to(key, request))
        if reply.failure and reply.failure.kind == "unusable" and not self._model_has_answered:
            raise QuarkMindError(reply.failure.detail)  # the set-up is wrong, not the moment
        self._model_has_answered |= reply.failure is None and reply.purpose != EMBED
        return reply
