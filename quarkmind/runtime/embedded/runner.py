"""The embedded runner: every processor in one thread, on one SQLite store."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias, TypeVar

from pydantic import ValidationError

from quarkmind.model.llm import ANSWERS, REQUESTS, ModelReply
from quarkmind.model.record import Event, Tick
from quarkmind.model.table import Declared, owner_of
from quarkmind.model.topic import DEAD_LETTERS, Envelope, Topic
from quarkmind.runtime.embedded.log_upkeep import LogUpkeep
from quarkmind.runtime.engine import Engine
from quarkmind.runtime.migration import upgrade
from quarkmind.runtime.stage_taps import StageTaps
from quarkmind.runtime.state import Watcher
from quarkmind.runtime.timer_index import TimerIndex
from quarkmind.runtime.views import NotLoaded
from quarkmind.stores.sqlite.store import SqliteStore
from quarkmind.streams.pool import PENDING
from quarkmind.streams.processor import Processor
from quarkmind.wall_clock import wall_clock

T = TypeVar("T")
Listener: TypeAlias = Callable[[Sequence[Envelope]], None]

CACHE_BYTES = 128_000_000
"""The most that each processor keeps of its rows in memory."""


class EmbeddedRunner:
    """Processes records in the order they were published.

    Nothing is stored or shown until `commit`, which writes rows, positions and outputs together.
    A new runner on the same store carries on from there.
    """

    def __init__(
        self,
        processors: Iterable[Processor],
        store: SqliteStore,
        listener: Listener | None = None,
        max_skew: float | None = None,
    ) -> None:
        store.upgrade(upgrade.TABLES, upgrade.changes)
        self.store = store
        self.stage_taps = StageTaps()
        self.engines = {one.name: Engine(one, max_skew, self.stage_taps) for one in processors}
        self._listener = listener
        self._readers: dict[str, list[Engine]] = {}
        self._topics: dict[str, Topic] = {}
        for engine in self.engines.values():
            for topic in engine.processor.reads:
                self._readers.setdefault(topic.name, []).append(engine)
                self._topics.setdefault(topic.name, topic)
        self._next_offset = store.end_offset()
        self._uncommitted: list[tuple[int, Envelope]] = []
        self._queue = deque[tuple[int, Envelope]]()
        self._queue.extendleft(reversed(self._unprocessed()))
        self._inbox_taken = self._handed = 0
        written = (t for engine in self.engines.values() for t in engine.processor.writes.values())
        topics = self._topics | {topic.name: topic for topic in (*written, DEAD_LETTERS)}
        self._upkeep = LogUpkeep(store, topics) if store.path else None

    @property
    def uncommitted(self) -> int:
        return len(self._uncommitted) + self._handed

    def send(self, envelope: Envelope) -> None:
        topic = envelope.topic
        if type(envelope.value) is Tick and Tick not in topic.kinds:  # it stays out of that topic
            self.drain()
            for engine in self._readers.get(topic.name, ()):
                self._process(engine, envelope)
            self._handed += 1
            return
        if topic.keyed_by and (key := topic.key_of(envelope.value, envelope.key)) != envelope.key:
            envelope = Envelope(topic, key, envelope.value)
        entry = (self._next_offset, envelope)
        self._next_offset += 1
        self._uncommitted.append(entry)
        if envelope.topic.name in self._readers:
            self._queue.append(entry)

    def collect_inbox(self) -> None:
        """Take in what other processes have posted to the store."""
        for number, name, key, payload in self.store.inbox(self._inbox_taken):
            # That of a plug-in which is not loaded waits in the log.
            topic = self._topics.get(name) or Topic(name, Event)
            if envelope := self._parsed(topic, key, payload):
                self.send(envelope)
            self._inbox_taken = number

    def step(self) -> bool:
        """Process the next record, if there is one."""
        if not self._queue:
            return False
        _, envelope = self._queue.popleft()
        for engine in self._readers[envelope.topic.name]:
            self._process(engine, envelope)
        return True

    def drain(self) -> None:
        while self._queue:
            self.step()

    def resolve(self, key: str, reply: ModelReply) -> None:
        """Hand the pool the result of a call."""
        self._process(self._engine_of(PENDING), Envelope(REQUESTS, key, reply))

    def tables(self, kind: type[T], key: str) -> T:
        """A dataclass of tables for one key, to read until the next record is processed."""
        engine = next(e for e in self.engines.values() if kind in e.tables.owners.values())
        self._load(engine, key)
        for table in engine.state.lacking(key):
            self._fill(engine, key, table)
        engine.state.select(key)
        return engine.tables.of(kind)

    def timed_engines(self) -> list[Engine]:
        """Those with rows that fall due."""
        return [engine for engine in self.engines.values() if engine.processor.timed_tables]

    def keep_time(self, engine: Engine, timers: TimerIndex, key: str | None = None) -> None:
        """Keep `timers` in step with an engine's deadlines."""
        for table in engine.processor.timed_tables:
            self.watch(table, timers.watcher(table.name), key)

    def tick(self, engine: Engine, key: str, at: int) -> None:
        self.send(Envelope(engine.processor.reads[0], key, Tick(at=at)))

    def watch(self, table: Declared[Any], watcher: Watcher, key: str | None = None) -> None:
        """Tell `watcher` of a table's stored rows, for one key or all, and of every later write."""
        for row in self.store.rows(table, key):
            watcher(*row)
        self._engine_of(table).state.watch(table.name, watcher)

    def _engine_of(self, table: Declared[Any]) -> Engine:
        return self.engines[owner_of(table.name)]

    def commit(self) -> None:
        states = [engine.state for engine in self.engines.values()]
        position = self._queue[0][0] if self._queue else self._next_offset
        self.store.commit(
            [row for state in states for row in state.take_changes()],
            self._uncommitted,
            {
                (name, t.name): position
                for name, e in self.engines.items()
                for t in e.processor.reads
            },
            self._inbox_taken,
        )
        committed, self._uncommitted, self._handed = self._uncommitted, [], 0
        for state in states:
            state.trim(CACHE_BYTES)
        if self._upkeep:
            self._upkeep.note(envelope for _, envelope in committed)
            self.keep_log()
        if self._listener and committed:
            self._listener([envelope for _, envelope in committed])

    def keep_log(self) -> None:
        """Expire the log's records and take erased words out of it, as far as that is due."""
        if self._upkeep and not (self._queue or self._uncommitted):
            self._upkeep.run(self._next_offset)

    def retract(self) -> None:
        """Take edited and deleted words out of the log now."""
        if self._upkeep and not (self._queue or self._uncommitted):
            self._upkeep.retract(self._next_offset)

    def _process(self, engine: Engine, envelope: Envelope) -> None:
        self._load(engine, envelope.key)
        while True:
            try:
                outputs = engine.process(envelope)
                break
            except NotLoaded as missing:
                self._fill(engine, envelope.key, missing.table)
        for output in outputs:
            self.send(output)

    def _load(self, engine: Engine, key: str) -> None:
        if key not in (state := engine.state):
            state.load(key, self.store.stored(state.slight, key), without=state.bulky)

    def _fill(self, engine: Engine, key: str, table: str) -> None:
        stored = self.store.stored([table], key)
        engine.state.fill(key, table, {row.name: row.payload for row in stored})

    def _unprocessed(self) -> list[tuple[int, Envelope]]:
        positions = self.store.positions()
        topics = self._topics
        # A topic's readers move together, so one that is new starts where the others are.
        # But an answer waits for its asker, and the others ignore it.
        starts = {
            topic: (min if topic == ANSWERS.name else max)(
                positions.get((engine.processor.name, topic), 0) for engine in engines
            )
            for topic, engines in self._readers.items()
        }
        return [
            (r.offset, envelope)
            for r in self.store.read(topics, min(starts.values()))
            if r.offset >= starts[r.topic]
            if (envelope := self._parsed(topics[r.topic], r.key, r.payload))
        ]

    def _parsed(self, topic: Topic, key: str, payload: bytes) -> Envelope | None:
        """One that no longer fits, as its type has been changed, becomes a dead letter."""
        try:
            return Envelope(topic, key, topic.parse(payload), payload)
        except ValidationError as error:
            for engine in self._readers.get(topic.name, ()):
                self.send(engine.dead_letter(topic.name, key, payload, wall_clock(), error))
            return None
