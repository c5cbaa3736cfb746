"""Runs records through one processor. Every runner is built on this."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby, islice
from operator import attrgetter
from typing import Any, cast

from pydantic import ValidationError
from pydantic_core import to_json
from reactivex import abc, create
from reactivex.disposable import Disposable

from quarkmind.model.errors import WiringError, describe_invalid
from quarkmind.model.llm import ANSWERS, ModelReply, ModelRequest
from quarkmind.model.record import FOREVER, MINUTE, NEVER, SECOND, DeadLetter, Record, Tick
from quarkmind.model.topic import DEAD_LETTERS, Envelope, Topic, is_live
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.durable.folding import Window
from quarkmind.operators.stage import Operator, combiner_of, drop, on
from quarkmind.operators.tables.rules import Rule, Words
from quarkmind.runtime.blame import users_line
from quarkmind.runtime.stage_taps import StageTaps
from quarkmind.runtime.state import State
from quarkmind.runtime.timer_index import Latest
from quarkmind.runtime.tracer import Tracer
from quarkmind.runtime.views import NotLoaded
from quarkmind.streams.processor import Processor
from quarkmind.wall_clock import wall_clock

_FAR_AHEAD = 10 * MINUTE
_COMBINED_AT_ONCE = 256  # records
_KIND = attrgetter("value.__class__")


class Engine:
    """A long-lived pipeline with its state. A record takes full effect, or none."""

    def __init__(
        self, processor: Processor, max_skew: float | None = None, taps: StageTaps | None = None
    ) -> None:
        """With `max_skew`, live records may be only so many seconds ahead of the wall clock."""
        self._max_skew = None if max_skew is None else int(max_skew * SECOND)
        self._bound: Any = processor.bound_time
        self.now: int | None = None
        """Stands for the wall clock, where a runner must be able to repeat a run."""
        processor.check()
        self.processor = processor = processor.wired
        self._paced = bool(processor.timed_tables) and not processor.built_in
        self._asks = processor.replies is not None
        self._trusted = processor.trusted
        self._latest = Latest()
        # Of the run in hand.
        self._key = ""
        self._began = self._horizon = FOREVER
        self._newest = NEVER
        self._bounded_topic: Topic | None = None
        self._outputs: list[Envelope] = []
        self.state = State(processor.row_types)
        self.tables = processor.over(self.state.views)
        self._declared = {table.name: table for table, _ in processor.all_tables}
        self._clock: Any = self.tables.of(Clock) if self._bound else None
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
        self.begin(envelope.key)
        self.apply(envelope)
        return self.end()

    def begin(self, key: str) -> None:
        """Start a run of one loaded key's records. Nothing else may use the state until `end`."""
        self.state.select(key)
        self._key, self._newest = key, NEVER
        live = self._max_skew is not None and is_live(key)
        self._began = (self.now or wall_clock()) if live else FOREVER
        self._bounded_topic = self.processor.reads[0] if live and self._bound else None
        if windowing := self.state.windowing:
            ahead = max(self._max_skew or 0, _FAR_AHEAD)
            self._horizon = windowing.horizon = min(self._began + ahead, FOREVER)
        if bool(self._taps.open) != bool(self._tracer):  # while none is on, no stage is wrapped
            self._tracer = Tracer(self.state) if self._taps.open else None
            self._subscribe()

    def apply(self, envelope: Envelope) -> None:
        """Run the key's next record. After `NotLoaded`, those before it still stand."""
        topic, record, undo = envelope.topic, envelope.value, self.state.undo
        if topic is ANSWERS and cast(ModelReply, record).account != self.processor.name:
            return
        staged, published = len(undo), len(self._outputs)
        if self._tracer:
            self._tracer.begin(self._taps.on(self.processor.name, self._key))
        try:
            if topic is self._bounded_topic:
                now, limit = self._began, self._began + (self._max_skew or 0)
                for bounded in self._bound(record, self._clock.now(), now, limit):
                    self._push(bounded)
            else:
                self._push(record)
            if self._completed:
                raise WiringError.completed("the pipeline")
            if not self._trusted:
                self.state.validate_staged(self._declared, staged)
                if self._asks:
                    self._check_requests(staged, published)
        except NotLoaded:
            self._undo(staged, published)
            raise
        except Exception as error:
            self._undo(staged, published)
            self._subscribe()  # an error ends an Rx subscription
            self.publish(
                self.dead_letter(topic.origin, self._key, envelope.payload, record.at, error)
            )
        else:
            if self._paced and type(record) is not Tick and record.at <= self._horizon:
                if topic is ANSWERS:
                    _raise_to(self._latest.replies, self._key, record.at)
                elif record.at > self._newest:
                    self._newest = record.at
        if self._tracer:
            self._tracer.end(record)

    def combined(self, envelopes: Iterator[Envelope]) -> Iterator[Envelope]:
        """Of a key's records, those to `apply`. The others are taken in, in bulk, on the way."""
        return self._combined(envelopes) if self._combiners else envelopes

    def _combined(self, envelopes: Iterator[Envelope]) -> Iterator[Envelope]:
        while some := list(islice(envelopes, _COMBINED_AT_ONCE)):
            for kind, alike in groupby(some, _KIND):
                waiting, combine = list(alike), self._combiners.get(kind)
                records = [envelope.value for envelope in waiting]
                while combine and waiting and not self._tracer:
                    try:
                        taken = combine(records)
                    except Exception:  # one by one, the record at fault becomes a dead letter
                        break
                    times = [one.at for one in records[:taken] if one.at <= self._horizon]
                    self._newest = max([self._newest, *times])
                    yield from waiting[taken : taken + 1]
                    del waiting[: taken + 1], records[: taken + 1]
                yield from waiting

    def publish(self, envelope: Envelope) -> None:
        """Add to the run's outputs."""
        self._outputs.append(envelope)

    def end(self) -> list[Envelope]:
        """Keep the run's writes, and return what it publishes."""
        self.state.keep_staged()
        if self._newest != NEVER:
            _raise_to(self._latest.records, self._key, self._newest)
        outputs, self._outputs = self._outputs, []
        return outputs

    def take_latest(self) -> Latest:
        """The times of what has been applied since this was last asked."""
        latest, self._latest = self._latest, Latest()
        return latest

    def _undo(self, staged: int, published: int) -> None:
        self.state.discard_staged(staged)
        del self._outputs[published:]

    @contextmanager
    def _guard(self, table: str, window: Window[Any, Any]) -> Iterator[None]:
        """A window that a later stage fails on becomes a dead letter, or it would stop its key."""
        staged, published = len(self.state.undo), len(self._outputs)
        try:
            yield
            self.state.validate_staged(self._declared, staged)
        except Exception as error:
            self._undo(staged, published)
            has_words = any(isinstance(rule, Words) for rule in self._declared[table].rules)
            payload = to_json(replace(window, panes={}) if has_words else window)
            self.publish(self.dead_letter(table, self._key, payload, window.end, error))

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

    def _check_requests(self, staged: int, published: int) -> None:
        """A request that is dropped on its way out would never be answered."""
        results = (output.value for output in self._outputs[published:])
        sent = {result.id for result in results if type(result) is ModelRequest}
        for table, name in self.state.staged_additions(staged):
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
        processor = self.processor
        stages = [*processor.stages_over(self.tables)]
        operators: list[Operator] = [*(map(wrap, stages) if wrap else stages)]
        operators += on(tuple(processor.writes), self._route), drop(object)
        results = create(connect).pipe(*operators)
        # A table's rules must see each row that is written.
        plain = not (processor.trusted or self._bound or any(self.tables.under(Rule)))
        kinds = {kind for topic in processor.reads if plain for kind in topic.kinds}
        kinds -= {DeadLetter, *processor.writes}
        self._combiners = {kind: one for kind in kinds if (one := combiner_of(stages, kind))}
        # With no error handler, Rx raises an error out of `on_next`.
        results.subscribe(on_completed=self._complete)
        # Stages subscribe just once, so they can do without a subject and its locks.
        self._push = observers[0].on_next

    def _route(self, result: Any) -> None:
        if topic := self.processor.writes.get(type(result)):
            result = result if self._trusted else result.validated()
            key = topic.key_of(result, self._key) if topic.keyed_by else self._key
            self._outputs.append(Envelope(topic, key, result))

    def _complete(self) -> None:
        self._completed = True


def _raise_to(times: dict[str, int], key: str, at: int) -> None:
    times[key] = max(times.get(key, NEVER), at)
