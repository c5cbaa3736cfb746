"""Runs records through one processor. Every runner is built on this."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, cast

from pydantic import ValidationError
from pydantic_core import to_json
from reactivex import abc, create
from reactivex.disposable import Disposable

from quarkmind.model.errors import WiringError, describe_invalid
from quarkmind.model.llm import ANSWERS, ModelReply, ModelRequest
from quarkmind.model.record import FOREVER, MINUTE, NEVER, SECOND, DeadLetter, Record, Tick
from quarkmind.model.topic import DEAD_LETTERS, Envelope, is_live
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.durable.folding import Window
from quarkmind.operators.tables.rules import Words
from quarkmind.runtime.blame import users_line
from quarkmind.runtime.stage_taps import StageTaps
from quarkmind.runtime.state import State
from quarkmind.runtime.timer_index import Latest
from quarkmind.runtime.tracer import Tracer
from quarkmind.runtime.views import NotLoaded
from quarkmind.streams.processor import Processor
from quarkmind.wall_clock import wall_clock

_FAR_AHEAD = 10 * MINUTE


class Engine:
    """A long-lived pipeline with its state. A record takes full effect, or none."""

    def __init__(
        self, processor: Processor, max_skew: float | None = None, taps: StageTaps | None = None
    ) -> None:
        """With `max_skew`, live records may be only so many seconds ahead of the wall clock."""
        self._max_skew = int((max_skew or 0) * SECOND)
        self._ahead = None if max_skew is None else max(self._max_skew, _FAR_AHEAD)
        self._bound: Any = processor.bound_time
        self._bounded_topic = processor.reads[0] if self._bound and max_skew is not None else None
        self.now: int | None = None
        """Stands for the wall clock, where a runner must be able to repeat a run."""
        processor.check()
        self.processor = processor = processor.wired
        self._paced = bool(processor.timed_tables) and not processor.built_in
        self._asks = processor.replies is not None
        self._latest = Latest()
        self._key = ""
        self._failed_windows: list[Envelope] = []
        self.state = State(processor.row_types)
        self.tables = processor.over(self.state.views)
        self._declared = {table.name: table for table, _ in processor.all_tables}
        self._clock: Any = self.tables.of(Clock) if self._bound else None
        self._results: list[Any] = []
        self._taps = taps or StageTaps()
        self._tracer: Tracer | None = None
        # An error among bare Rx operators ends their subscription, so the record cannot go on.
        if self.state.windowing and all(object not in one.consumes for one in processor.stages):
            self.state.windowing.guard = self._guard
        self._subscribe()

    def process(self, envelope: Envelope) -> list[Envelope]:
        """Run one record, whose key must be loaded, and return what it publishes.

        After `NotLoaded` it has had no effect: fill that table, and run it again.
        """
        if self._taps.open or self._tracer:
            self._follow_taps(envelope.key)
        outputs = self._run(envelope)
        if self._tracer:
            self._tracer.end(envelope.value)
        return outputs

    def take_latest(self) -> Latest:
        """The times of what has been applied since this was last asked."""
        latest, self._latest = self._latest, Latest()
        return latest

    def _run(self, envelope: Envelope) -> list[Envelope]:
        key, record, routes = envelope.key, envelope.value, self.processor.writes
        if envelope.topic is ANSWERS and cast(ModelReply, record).account != self.processor.name:
            return []
        self.state.select(key)
        if windowing := self.state.windowing:
            live, self._key = self._ahead is not None and is_live(key), key
            windowing.horizon = (self.now or wall_clock()) + (self._ahead or 0) if live else FOREVER
        try:
            if envelope.topic is self._bounded_topic and is_live(key):
                now = self.now or wall_clock()
                for bounded in self._bound(record, self._clock.now(), now, now + self._max_skew):
                    self._push(bounded)
            else:
                self._push(record)
            if self._completed:
                raise WiringError.completed("the pipeline")
            if not self.processor.trusted:
                self.state.validate_staged(self._declared)
                if self._asks:
                    self._check_requests()
            outputs = self._failed_windows.copy()
            for result in self._results:
                if topic := routes.get(type(result)):
                    its_key = topic.key_of(result, key) if topic.keyed_by else key
                    outputs.append(Envelope(topic, its_key, result))
        except NotLoaded:
            self.state.discard_staged()
            raise
        except Exception as error:
            self.state.discard_staged()
            self._subscribe()  # an error ends an Rx subscription
            name = envelope.topic.origin
            return [self.dead_letter(name, key, envelope.payload, record.at, error)]
        finally:
            self._results.clear()
            self._failed_windows.clear()
        self.state.keep_staged()
        if self._paced and type(record) is not Tick:
            times = self._latest.replies if envelope.topic is ANSWERS else self._latest.records
            if times.get(key, NEVER) < record.at <= (windowing.horizon if windowing else FOREVER):
                times[key] = record.at
        return outputs

    @contextmanager
    def _guard(self, table: str, window: Window[Any, Any]) -> Iterator[None]:
        """A window that a later stage fails on becomes a dead letter, or it would stop its key."""
        staged, results = self.state.staged, len(self._results)
        try:
            yield
            self.state.validate_staged(self._declared, staged)
        except Exception as error:
            self.state.discard_staged(staged)
            del self._results[results:]
            has_words = any(isinstance(rule, Words) for rule in self._declared[table].rules)
            payload = to_json(replace(window, panes={}) if has_words else window)
            self._failed_windows.append(
                self.dead_letter(table, self._key, payload, window.end, error)
            )

    def _follow_taps(self, key: str) -> None:
        if bool(self._taps.open) != bool(self._tracer):  # while none is on, no stage is wrapped
            self._tracer = Tracer(self.state) if self._taps.open else None
            self._subscribe()
        if self._tracer:
            self._tracer.begin(self._taps.on(self.processor.name, key))

    def dead_letter(
        self, topic: str, key: str, payload: bytes, at: int, error: Exception
    ) -> Envelope:
        cause = describe_invalid(error) if isinstance(error, ValidationError) else str(error)
        where = users_line(error) or ", ".join(getattr(error, "__notes__", ()))
        letter = DeadLetter(
            at=at,
            topic=topic,
            key=key,
            value=payload.decode(errors="backslashreplace"),
            processor=self.processor.serves,
            cause=f"{type(error).__name__}: {cause}" + (f" ({where})" if where else ""),
        )
        return Envelope(DEAD_LETTERS, key, letter)

    def _check_requests(self) -> None:
        """A request that is dropped on its way out would never be answered."""
        sent = {result.id for result in self._results if type(result) is ModelRequest}
        for table, name in self.state.staged_additions():
            if name.startswith(f"{table}/") and name not in sent:  # as `ask_model` names its rows
                raise WiringError(
                    "an operator after ask_model dropped its request: put stock Rx operators "
                    "inside `branch`"
                )

    def _subscribe(self) -> None:
        observers: list[abc.ObserverBase[Record]] = []

        def connect(observer: abc.ObserverBase[Record], _: object) -> abc.DisposableBase:
            observers.append(observer)
            return Disposable()

        self._completed = False
        wrap = self._tracer.wrap if self._tracer else None
        results = create(connect).pipe(self.processor.operator(self.tables, wrap))
        # With no error handler, Rx raises an error out of `on_next`.
        keep = self._results.append if self.processor.trusted else self._keep_checked
        results.subscribe(keep, on_completed=self._complete)
        # Stages subscribe just once, so they can do without a subject and its locks.
        self._push = observers[0].on_next

    def _keep_checked(self, result: Any) -> None:
        if type(result) in self.processor.writes:
            self._results.append(result.validated())

    def _complete(self) -> None:
        self._completed = True
