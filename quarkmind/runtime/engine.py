"""Runs records through one processor. Every runner is built on this."""

from typing import Any

from pydantic import ValidationError
from reactivex import Subject, abc, create

from quarkmind.model.errors import WiringError, describe_invalid
from quarkmind.model.llm import ModelRequest
from quarkmind.model.record import SECOND, DeadLetter, Record, Tick
from quarkmind.model.topic import DEAD_LETTERS, Envelope, is_live
from quarkmind.operators.durable.clock import Clock
from quarkmind.runtime.blame import users_line
from quarkmind.runtime.stage_taps import StageTaps
from quarkmind.runtime.state import State
from quarkmind.runtime.tracer import Tracer
from quarkmind.runtime.views import NotLoaded
from quarkmind.streams.processor import Processor
from quarkmind.wall_clock import wall_clock


class Engine:
    """A long-lived pipeline with its state. A record takes full effect, or none."""

    def __init__(
        self, processor: Processor, max_skew: float | None = None, taps: StageTaps | None = None
    ) -> None:
        """With `max_skew`, live records may be only so many seconds ahead of the wall clock."""
        self._max_skew = int((max_skew or 0) * SECOND)
        self._bound: Any = processor.bound_time
        self._bounded_topic = processor.reads[0] if self._bound and max_skew is not None else None
        self.now: int | None = None
        """Stands for the wall clock, where a runner must be able to repeat a run."""
        processor.check()
        self.processor = processor = processor.wired
        paced = processor.timed_tables and not processor.built_in
        self._paced = {t.name for t in processor.reads if paced and t is not processor.replies}
        self._latest: dict[str, int] = {}
        self.state = State(processor.row_types)
        self.tables = processor.over(self.state.views)
        self._declared = {table.name: table for table, _ in processor.all_tables}
        self._clock: Any = self.tables.of(Clock) if self._bound else None
        self._results: list[Any] = []
        self._taps = taps or StageTaps()
        self._tracer: Tracer | None = None
        self._subscribe()

    def process(self, envelope: Envelope) -> list[Envelope]:
        """Run one record, whose key must be loaded, and return what it publishes.

        After `NotLoaded` it has had no effect: fill that table, and run it again.
        """
        if not (self._taps.open or self._tracer):
            return self._process(envelope)
        if bool(self._taps.open) != bool(self._tracer):  # while none is on, no stage is wrapped
            self._tracer = Tracer(self.state) if self._taps.open else None
            self._subscribe()
        if tracer := self._tracer:
            tracer.begin(self._taps.on(self.processor.name, envelope.key))
        outputs = self._process(envelope)
        if tracer:
            tracer.end(envelope.value)
        return outputs

    def _process(self, envelope: Envelope) -> list[Envelope]:
        key, routes = envelope.key, self.processor.writes
        self.state.select(key)
        try:
            if envelope.topic is self._bounded_topic and is_live(key):
                now = self.now or wall_clock()
                times = self._clock.now(), now, now + self._max_skew
                for record in self._bound(envelope.value, *times):
                    self._push(record)
            else:
                self._push(envelope.value)
            if self._completed:
                raise WiringError.completed("the pipeline")
            if not self.processor.trusted:
                self.state.validate_staged(self._declared)
                self._check_requests()
                self._results[:] = (r.validated() for r in self._results if type(r) in routes)
            outputs = []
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
            name, at = envelope.topic.origin, envelope.value.at
            return [self.dead_letter(name, key, envelope.payload, at, error)]
        finally:
            self._results.clear()
        self.state.keep_staged()
        if self._paced and envelope.topic.name in self._paced and type(envelope.value) is not Tick:
            self._latest[key] = envelope.value.at
        return outputs

    def take_latest(self) -> dict[str, int]:
        """The time of the last record of each key that has had one since this was last asked."""
        latest, self._latest = self._latest, {}
        return latest

    def dead_letter(
        self, topic: str, key: str, payload: bytes, at: int, error: Exception
    ) -> Envelope:
        cause = describe_invalid(error) if isinstance(error, ValidationError) else str(error)
        where = users_line(error)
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
        source, observers = Subject[Record](), list[abc.ObserverBase[Record]]()

        def connect(observer: abc.ObserverBase[Record], _: object) -> abc.DisposableBase:
            observers.append(observer)
            return source.subscribe(observer)

        self._completed = False
        wrap = self._tracer.wrap if self._tracer else None
        results = create(connect).pipe(self.processor.operator(self.tables, wrap))
        # With no error handler, Rx raises an error out of `on_next`.
        results.subscribe(self._results.append, on_completed=self._complete)
        # Stages subscribe just once, so they can do without the subject's locks.
        self._push = observers[0].on_next if self.processor.trusted else source.on_next

    def _complete(self) -> None:
        self._completed = True
