"""The backend over a home's SQLite store."""

import asyncio
import json
from collections import Counter
from collections.abc import AsyncGenerator, Awaitable, Callable, Collection, Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from itertools import groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING

from quarkmind.model.errors import InputError
from quarkmind.model.record import FORMAT_VERSION
from quarkmind.model.table import DELETED, StoredRow
from quarkmind.model.topic import WHOLE, Entry, Envelope, Lag, Span
from quarkmind.runtime.embedded.lock import HomeInUse, is_running
from quarkmind.runtime.migration import upgrade
from quarkmind.runtime.topology import TOPICS, owned_tables
from quarkmind.services.backend.protocol import Backend, CheckIn, States
from quarkmind.stores.folder_channels import FolderChannels
from quarkmind.stores.sqlite.reader import SqliteReader
from quarkmind.streams.installed import PROCESSORS
from quarkmind.streams.processor import Processor
from quarkmind.wall_clock import wall_clock

if TYPE_CHECKING:
    from quarkmind.runtime.embedded.live import Live
    from quarkmind.runtime.embedded.runner import EmbeddedRunner

_PAGE = 500
_POLL = 0.1  # seconds
_CHECK_INS = "check-ins.json"


class EmbeddedBackend(Backend):
    """The log is one partition, whose offsets rise with gaps."""

    def __init__(self, home: Path) -> None:
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(home, f"cannot be used as a home: {error.strerror}") from None
        self._home = home
        self._store = SqliteReader(home)
        self._totals, self._counted_to = Counter[str](), self._store.end_offset()
        self._was_older = self._store.format < FORMAT_VERSION

    @property
    def _rows(self) -> SqliteReader:
        if self._was_older:
            self._store.read_upgraded(upgrade.TABLES, upgrade.changes)
        return self._store

    def _open_runner(self) -> AbstractContextManager["EmbeddedRunner"]:
        from quarkmind.runtime.embedded.session import open_runner  # a reader does without it

        return open_runner(self._home, None)

    def _make_writable(self) -> None:
        if self._was_older and self._store.format < FORMAT_VERSION:
            with self._open_runner():  # which upgrades it, unless its release still runs
                pass

    async def aclose(self) -> None:
        self._store.close()

    async def tables(self) -> list[str]:
        return self._rows.tables()

    async def stored(self, table: str, key: str | None = None) -> AsyncGenerator[StoredRow, None]:
        for each in self._rows.keys(table) if key is None else [key]:
            # A list, so that the caller may write between two rows.
            for row in list(self._rows.stored([table], each)):
                yield row

    async def keys(self, processor: Processor) -> list[str]:
        return sorted({key for table in processor.row_types for key in self._rows.keys(table)})

    async def read(
        self,
        topics: Collection[str],
        span: Span = WHOLE,
        *,
        key: str | None = None,
        partition: int | None = None,
    ) -> AsyncGenerator[Entry, None]:
        if partition:
            raise InputError(f"partition {partition}", "an embedded store has only partition 0")
        starts = {topic: self._store.locate(topic, span.start) for topic in topics}
        stops = {topic: self._store.locate(topic, span.stop) for topic in topics if span.stop}
        offset = min(starts.values())
        while True:
            end = max(stops.values()) if stops else self._store.end_offset()
            while page := self._store.page(topics, key, offset, end, _PAGE):
                for entry in page:
                    if starts[entry.topic] <= entry.offset < stops.get(entry.topic, end):
                        yield entry
                offset = page[-1].offset + 1
                await asyncio.sleep(0)
            if stops:
                return
            offset = max(offset, end)
            await asyncio.sleep(_POLL)

    async def publish(self, envelopes: Iterable[Envelope]) -> None:
        remaining = iter(envelopes)
        while batch := list(islice(remaining, _PAGE)):
            self._make_writable()
            self._store.post(batch)
            with suppress(HomeInUse), self._open_runner() as runner:
                runner.collect_inbox()
                runner.drain()
                runner.commit()

    async def lag(self) -> list[Lag]:
        positions, end = self._store.positions(), self._store.end_offset()
        return [
            Lag(p.name, topic.name, 0, at, end, self._store.waiting(topic.name, at), None)
            for p in PROCESSORS
            for topic in p.reads
            for at in [positions.get((p.name, topic.name), 0)]
        ]

    async def totals(self) -> dict[str, int]:
        start, self._counted_to = self._counted_to, self._store.end_offset()
        self._totals.update(self._store.counts(start, self._counted_to))
        return {topic: self._totals[topic] for topic in TOPICS}

    async def running(self, lag: Collection[Lag]) -> set[str]:
        return {processor.name for processor in PROCESSORS} if is_running(self._home) else set()

    async def check_in(self, states: States) -> None:
        """One process holds a home, so its word replaces all that was said before."""
        draft = self._home / f"{_CHECK_INS}.new"
        given = {name: state for name, state in states.items() if state}
        draft.write_text(json.dumps([wall_clock(), given]), encoding="utf-8")
        draft.replace(self._home / _CHECK_INS)

    async def check_ins(self) -> dict[str, CheckIn]:
        try:
            at, states = json.loads((self._home / _CHECK_INS).read_bytes())
        except (FileNotFoundError, ValueError):  # a power cut can leave it empty
            return {}
        return {name: CheckIn(state, wall_clock() - at) for name, state in states.items()}

    def channels(self) -> FolderChannels:
        return FolderChannels(self._home)

    def probes(self) -> Mapping[str, Callable[[], Awaitable[object]]]:
        return {}

    async def stored_row(self, table: str, key: str, name: str) -> bytes | None:
        return self._rows.stored_row(table, key, name)

    async def write(self, row: StoredRow) -> None:
        self._make_writable()
        self._rows.commit([row])

    async def dump(self) -> AsyncGenerator[StoredRow, None]:
        for row in self._rows.dump():
            yield row

    async def restore(self, rows: Iterable[StoredRow]) -> None:
        self._make_writable()
        with self._open_runner():  # a running one would not see the new rows
            for key, group in groupby(rows, lambda row: row.key):
                old = self._rows.stored(owned_tables(), key)
                changes = {row[:3]: row._replace(payload=DELETED) for row in old}
                self._rows.commit((changes | {row[:3]: row for row in group}).values())

    async def purge(self) -> None:
        return


class LiveBackend(EmbeddedBackend):
    """Hands records straight to the runner, not through the store's inbox."""

    def __init__(self, home: Path, live: "Live") -> None:
        super().__init__(home)
        self._live = live

    async def publish(self, envelopes: Iterable[Envelope]) -> None:
        for envelope in envelopes:
            self._live.send(envelope)
        self._live.catch_up()
