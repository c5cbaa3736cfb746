"""Runs one partition's records through its pipeline, loading rows from Redis as they are needed."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from time import perf_counter
from typing import Any

from quarkmind.model.table import Declared, StoredRow
from quarkmind.model.topic import DEAD_LETTERS, Envelope, Outgoing
from quarkmind.runtime import metrics
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.runtime.engine import Engine
from quarkmind.runtime.kafka.calls import Calls
from quarkmind.runtime.kafka.group_commit import GroupCommit
from quarkmind.runtime.kafka.intake import Intake
from quarkmind.runtime.stage_taps import StageTaps
from quarkmind.runtime.state import Watcher
from quarkmind.runtime.views import NotLoaded
from quarkmind.sinks.kafka.publisher import Publisher
from quarkmind.stores.redis.tables import Identity, RedisStore
from quarkmind.streams.processor import Processor
from quarkmind.streams.sources.kafka.ranges import RangeReader

_KEYS_AT_ONCE = 16  # loaded together, which bounds how far they overfill the cache
_PARTIAL_LOADS = 4  # for one key in one batch
_SLICE = 0.002  # seconds; then other partitions' records, ticks and commits get a turn


@dataclass
class Shared:
    """What the partitions of one role in one worker have in common."""

    processor: Processor
    identity: Identity
    counts: Sequence[int]
    """Each partition count that the deployment has had. The last is its identity's."""
    store: RedisStore
    publisher: Publisher
    reader: RangeReader
    calls: Calls | None
    cache_bytes: int
    settings: DeploymentSettings
    commits: GroupCommit
    stage_taps: StageTaps | None
    partitions: int = 1
    """How many divide the cache between them."""
    slice_lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    """A commit moves one step for each turn of the loop, so a turn has only one batch's slice."""


class Replayed(Envelope):
    """A record that is run again, with the runner's time when it first was."""

    now: int = 0

    @classmethod
    def of(cls, envelope: Envelope, now: int) -> "Replayed":
        return cls(envelope.topic, envelope.key, envelope.value, envelope._payload, now)


async def _nothing() -> None:
    pass


class Computation:
    """Gathers outputs and changed rows until they are taken for a commit."""

    def __init__(
        self, shared: Shared, number: int, before_loading: Callable[[], Awaitable[None]] = _nothing
    ) -> None:
        self._before_loading = before_loading
        self.engine = Engine(shared.processor, shared.settings.max_skew, shared.stage_taps)
        self.intake = Intake(self.engine, number, shared.identity.partitions)
        self.outputs: list[Outgoing] = []
        self.changes: list[StoredRow] = []
        self.reportable: list[Envelope] = []
        """The outputs that the metrics look into."""
        self._shared = shared
        self._number = number
        self._name = shared.processor.name

    def take(self) -> tuple[list[Outgoing], list[StoredRow], list[Envelope]]:
        taken = self.outputs, self.changes, self.reportable
        self.outputs, self.changes, self.reportable = [], [], []
        return taken

    async def recall(self, table: Declared[Any], watcher: Watcher) -> None:
        """Tell `watcher` of the partition's stored rows."""
        store = self._shared.store
        keys = await store.keys([table.name], self._number)
        for n in range(0, len(keys), _KEYS_AT_ONCE):
            for rows in await store.load([table.name], keys[n : n + _KEYS_AT_ONCE]):
                for row in table.read(rows):
                    watcher(*row)

    async def run(self, by_key: Mapping[str, Iterable[Envelope]], replayed: bool = False) -> None:
        """Take a few keys at a time, so that each is loaded once, however small the cache.

        No key is needed again before the commit, so it may leave the cache ahead of it.
        """
        state, store = self.engine.state, self._shared.store
        keys = sorted(by_key, key=lambda key: key not in state)
        for n in range(0, len(keys), _KEYS_AT_ONCE):
            work = {key: iter(by_key[key]) for key in keys[n : n + _KEYS_AT_ONCE]}
            if not replayed:  # those records each have a time of their own
                work = {key: self.engine.combined(its) for key, its in work.items()}
            if missing := [key for key in work if key not in state]:
                await self._before_loading()
                for key, rows in zip(missing, await store.load(state.slight, missing), strict=True):
                    state.load(key, rows, without=state.bulky)
                metrics.LOADS.labels(self._name, "key").inc(len(missing))
            asked: dict[str, list[Sequence[str]]] = defaultdict(list)
            while needs := await self._run_all(work):
                await self._fill(needs, asked)
            if calls := self._shared.calls:
                for key in keys[n : n + _KEYS_AT_ONCE]:
                    for reply in await calls.instant(key):
                        self._emit(self.engine.process(reply))
            self._set_aside()

    async def _fill(
        self, needs: Mapping[str, NotLoaded], asked: Mapping[str, list[Sequence[str]]]
    ) -> None:
        """Load the rows that each key names; or the whole table, if that has not been enough."""
        only = {
            key: need.names
            for key, need in needs.items()
            if len(asked[key]) < _PARTIAL_LOADS and need.names not in asked[key]
        }
        for key, names in only.items():
            asked[key].append(names)
        places = [(need.table, key) for key, need in needs.items()]
        await self._before_loading()
        found = await self._shared.store.hashes(places, only)
        for (table, key), stored in zip(places, found, strict=True):
            whole = not only.get(key)
            self.engine.state.fill(key, table, stored, whole)
            metrics.LOADS.labels(self._name, "table" if whole else "rows").inc()

    async def _run_all(self, work: dict[str, Iterator[Envelope]]) -> dict[str, NotLoaded]:
        """Returns what each key left in `work` lacks."""
        needs: dict[str, NotLoaded] = {}
        waiting = deque(work)
        while waiting:
            async with self._shared.slice_lock:
                self._run_slice(waiting, work, needs)
                if waiting:
                    await asyncio.sleep(0)
        return needs

    def _run_slice(
        self, waiting: deque[str], work: dict[str, Iterator[Envelope]], needs: dict[str, NotLoaded]
    ) -> None:
        pause_at = perf_counter() + _SLICE
        while waiting and perf_counter() < pause_at:
            key = waiting[0]
            self.engine.begin(key)
            try:
                if self._run_key(key, work, pause_at):
                    del work[waiting.popleft()]
            except NotLoaded as missing:
                needs[waiting.popleft()] = missing.with_traceback(None)  # or it forms a cycle
            self._emit(self.engine.end())

    def _run_key(self, key: str, work: dict[str, Iterator[Envelope]], pause_at: float) -> bool:
        """Whether all of its records have run."""
        engine = self.engine
        for envelope in (rest := work[key]):
            if type(envelope) is Replayed and envelope.now != engine.now:
                self._emit(engine.end())
                engine.now = envelope.now
                engine.begin(key)
            try:
                (engine.publish if envelope.topic is DEAD_LETTERS else engine.apply)(envelope)
            except NotLoaded:
                work[key] = chain([envelope], rest)
                raise
            if perf_counter() > pause_at:
                return False
        return True

    def _emit(self, outputs: Sequence[Envelope]) -> None:
        for output in outputs:
            self.outputs.append(self.intake.address(output))
            if output.topic in metrics.OBSERVERS:
                self.reportable.append(output)

    def _set_aside(self) -> None:
        state, shared = self.engine.state, self._shared
        self.changes += state.take_changes()
        budget = shared.cache_bytes // shared.partitions
        state.limit_indexes(budget)
        state.trim(budget)
