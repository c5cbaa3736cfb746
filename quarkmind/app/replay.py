"""Runs history through the embedded runner, in event time and as fast as it can."""

import asyncio
from collections.abc import Iterable
from contextlib import AbstractContextManager

from quarkmind.app.dispatcher import Dispatcher, Responder
from quarkmind.app.embedded import EmbeddedRunner
from quarkmind.app.timetable import Timetable
from quarkmind.model.record import Tick
from quarkmind.model.topic import Envelope, Topic
from quarkmind.sinks.stock import stock_reply

BATCH = 2000
"""Records between two commits, when no model call comes first."""


class Replay(AbstractContextManager["Replay"]):
    """Waits for each model answer before the clock moves on.

    So the same records and the same answers give the same output. With no responder, the built-in
    one answers.
    """

    def __init__(
        self, runner: EmbeddedRunner, respond: Responder | None = None, concurrency: int = 1
    ) -> None:
        self.runner = runner
        self._loop = asyncio.Runner() if respond else None
        self._dispatcher = Dispatcher(respond, concurrency)
        self._timetables: dict[Topic, Timetable] = {}
        self._keys: set[tuple[Topic, str]] = set()
        runner.watch("pool.pending", self._dispatcher.note)

    def __exit__(self, *_: object) -> None:
        if self._loop:
            self._loop.close()

    def run(self, envelopes: Iterable[Envelope]) -> None:
        """Feed records that are in order of time, and commit."""
        self.settle()
        for envelope in envelopes:
            self.follow(envelope.topic, envelope.key)
            while self.tick(envelope.value.at):
                self.settle()
            self.runner.send(envelope)
            self.settle()
        self.runner.commit()

    def follow(self, source: Topic, key: str) -> None:
        """Keep time for this key. Other keys in the store belong to other histories."""
        if (source, key) in self._keys:
            return
        self._keys.add((source, key))
        for name, engine in self.runner.engines.items():
            table = f"{name}.deadlines"
            if engine.processor.reads[0] is source and table in engine.processor.row_types:
                timetable = self._timetables.setdefault(source, Timetable(live=False))
                self.runner.watch(table, timetable.note, key)

    def tick(self, until: int) -> bool:
        """Send a tick for the earliest deadline up to this time, if there is one."""
        for source, timetable in self._timetables.items():
            if due := timetable.pop_due(until):
                self.runner.send(Envelope(source, due[0], Tick(at=due[1])))
                return True
        return False

    def step(self) -> bool:
        """Process the next record or, when none is left, answer the most urgent request."""
        if self.runner.step():
            return True
        if not self._dispatcher:
            return False
        key, request = self._dispatcher.most_urgent()
        if self._loop is None:
            reply = stock_reply(request)
        else:
            self.runner.commit()  # a call is slow and may cost money: keep and show all before it
            reply = self._loop.run(self._dispatcher.reply_to(key, request))
        self.runner.resolve(key, reply)
        return True

    def settle(self) -> None:
        while self.step():
            pass
        if self.runner.uncommitted >= BATCH:
            self.runner.commit()
