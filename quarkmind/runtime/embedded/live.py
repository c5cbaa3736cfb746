"""Runs the embedded runner against the wall clock."""

import asyncio
from contextlib import suppress
from typing import NoReturn

from quarkmind.model.topic import Envelope
from quarkmind.runtime.dispatcher import Dispatcher
from quarkmind.runtime.embedded.runner import EmbeddedRunner
from quarkmind.runtime.timer_index import LiveTimers
from quarkmind.sinks.llm.pool import ModelPool
from quarkmind.stores.folder_channels import FolderChannels
from quarkmind.streams.pool import PENDING
from quarkmind.wall_clock import wall_clock

_LONGEST_SLEEP = 0.5  # seconds; also how soon a command from another process is seen


class Live:
    """Sends ticks when live deadlines fall due, and never waits for a model."""

    def __init__(
        self, runner: EmbeddedRunner, models: ModelPool, backfill_pause: float = 0
    ) -> None:
        self.runner = runner
        self._work = asyncio.Event()
        self._dispatcher = Dispatcher(models.respond, models.concurrency)
        self._dispatcher.on_finished = self._work.set
        runner.watch(PENDING, self._dispatcher.note)
        self._timers = {e: LiveTimers(e.processor, backfill_pause) for e in runner.timed_engines()}
        for engine, timers in self._timers.items():
            runner.keep_time(engine, timers)
            if not engine.processor.built_in:
                timers.resume(wall_clock())

    @property
    def busy(self) -> bool:
        """Whether a model request is unanswered."""
        return bool(self._dispatcher)

    def send(self, envelope: Envelope) -> None:
        self.runner.send(envelope)
        self._work.set()

    async def run(self) -> NoReturn:
        """Work until cancelled. Calls cut off then are still pending for the next run."""
        taps, path = None, self.runner.store.path
        if path:
            channels = FolderChannels(path.parent)
            channels.clear()  # of what killed processes have left
            taps = asyncio.create_task(self.runner.stage_taps.serve(channels, self.runner.engines))
        try:
            while True:
                self._work.clear()
                self.catch_up()
                with suppress(TimeoutError):
                    async with asyncio.timeout(self._seconds_to_spare()):
                        await self._work.wait()
        finally:
            if taps:
                taps.cancel()
                channels.clear()
            self._dispatcher.forget(lambda *_: True)

    def catch_up(self) -> None:
        """Do all that can be done now, and commit it."""
        self.runner.collect_inbox()
        self.runner.drain()
        for key, reply in self._dispatcher.finished():
            self.runner.resolve(key, reply)
        self.runner.drain()
        now = wall_clock()
        for engine, timers in self._timers.items():
            timers.saw(engine.take_latest(), now)
            while due := timers.pop_due(now):
                self.runner.tick(engine, *due)
                self.runner.drain()
        if self.runner.uncommitted:
            self.runner.commit()
        self.runner.keep_log()
        self._dispatcher.start_calls()

    def _seconds_to_spare(self) -> float:
        times = [at for table in self._timers.values() if (at := table.next_at()) is not None]
        return min([_LONGEST_SLEEP, *((at - wall_clock()) / 1000 for at in times)])
