"""One way into both kinds of store, and how roles and bots say there that they are alive."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Awaitable, Callable, Collection, Iterable, Mapping
from contextlib import aclosing
from typing import Any, NamedTuple, NoReturn, Protocol, TypeAlias, TypeVar

from quarkmind.model.record import SECOND
from quarkmind.model.table import DELETED, Declared, Keyed, Row, StoredRow, Table, declaration_of
from quarkmind.model.topic import WHOLE, Entry, Envelope, Lag, Span, Topic
from quarkmind.model.tracing import Channels
from quarkmind.runtime.state import State
from quarkmind.runtime.supervision import heed_cancellation
from quarkmind.streams.pool import PENDING
from quarkmind.streams.processor import Processor

log = logging.getLogger(__name__)

States: TypeAlias = Mapping[str, str | None]
"""By `role/NAME` or `bot/CHARACTER/SHARDS`. None withdraws a name."""

RUNNING, SHADOW, CONNECTING, STOPPED = "running", "shadow", "connecting", "stopped"
OFFLINE = "is offline: "
"""The cause follows. Any other state also says what is wrong, as a phrase after the bot's name."""

_EVERY = 1.5  # seconds
_SILENT_AFTER = 6 * SECOND

T = TypeVar("T")


class CheckIn(NamedTuple):
    state: str
    age: int
    """In milliseconds."""
    ahead: int = 0
    """By how much the clock of its machine was ahead of the store's."""

    @property
    def fresh(self) -> bool:
        return self.age < _SILENT_AFTER


async def keep_checking_in(
    write: Callable[[States], Awaitable[None]], states: Callable[[], States]
) -> NoReturn:
    while True:
        try:
            await write(states())
        except Exception as error:  # the work itself meets the outage too, and reports it
            log.debug("could not check in", extra={"cause": repr(error)})
        heed_cancellation()
        await asyncio.sleep(_EVERY)


class Backend(Protocol):
    has_tables: bool = True
    """False where only Kafka is named. It has just the tables that no processor owns."""

    async def tables(self) -> list[str]:
        """The tables that hold rows."""

    def stored(self, table: str, key: str | None = None) -> AsyncGenerator[StoredRow, None]:
        """A table's committed rows as JSON, in order of key and name."""

    async def stored_row(self, table: str, key: str, name: str) -> bytes | None: ...

    async def write(self, row: StoredRow) -> None:
        """To a table that no processor owns."""

    async def keys(self, processor: Processor) -> list[str]:
        """The keys for which a processor holds any row, in order."""

    def read(
        self,
        topics: Collection[str],
        span: Span = WHOLE,
        *,
        key: str | None = None,
        partition: int | None = None,
    ) -> AsyncGenerator[Entry, None]:
        """Records without repeats, in order within each topic and key."""

    async def publish(self, envelopes: Iterable[Envelope]) -> None:
        """Send records to the processors that read them. Returns once they are safely stored."""

    def way_to(self, processor: str, topic: Topic) -> Topic:
        """Where to publish a record that this processor is to take as one of this topic's."""
        return topic

    async def lag(self) -> list[Lag]: ...

    async def totals(self) -> dict[str, int]:
        """A count for each topic that rises by one with each record. It may start anywhere."""

    async def running(self, lag: Collection[Lag]) -> set[str]:
        """The processors that are being run now, for all of their partitions."""

    async def check_in(self, states: States) -> None:
        """Say that these roles or bots are alive, and how they are."""

    async def check_ins(self) -> dict[str, CheckIn]:
        """What each last said."""

    def channels(self) -> Channels:
        """To its running processes."""

    def probes(self) -> Mapping[str, Callable[[], Awaitable[object]]]:
        """For each service that it needs, by name, a cheap call that fails while it is down."""

    def dump(self) -> AsyncGenerator[StoredRow, None]:
        """Every row of every table. Those of one key come together, and are of one moment."""

    async def restore(self, rows: Iterable[StoredRow]) -> None:
        """Replace all that the processors hold for each key among these rows, which come by key."""

    async def purge(self) -> None:
        """Have the store's files drop the rows that were deleted, if it does not by itself."""

    async def aclose(self) -> None: ...

    async def rows(
        self,
        table: Table[Row],
        key: str | None = None,
        where: Callable[[StoredRow], object] = lambda _: True,
    ) -> AsyncGenerator[Keyed[Row], None]:
        """A declared table's rows, in order of key and name. `where` spares parsing the others."""
        declared = declaration_of(table)
        async with aclosing(self.stored(declared.name, key)) as stored:
            async for row in stored:
                if where(row):
                    yield Keyed(row.key, row.name, declared.parse(row.payload))

    async def row(self, table: Table[Row], key: str, name: str) -> Row | None:
        declared = declaration_of(table)
        payload = await self.stored_row(declared.name, key, name)
        return declared.parse(payload) if payload else None

    async def put_row(self, table: Declared[Row], key: str, name: str, row: Row) -> None:
        await self.write(StoredRow(table.name, key, name, row.to_json()))

    async def delete_row(self, table: Declared[Any], key: str, name: str) -> None:
        await self.write(StoredRow(table.name, key, name, DELETED))

    async def copy(
        self, processor: Processor, key: str, tables: type[T], without: Collection[Table[Any]] = ()
    ) -> T:
        """A dataclass of tables with one key's rows, to ask as an operator would."""
        state, names = State(processor.row_types), processor.tables_in(processor.declared(tables))
        names = [n for n in names if all(declaration_of(t).name != n for t in without)]
        state.load(key, [row for name in names async for row in self.stored(name, key)])
        state.select(key)
        return processor.over(state.views).of(tables)


async def is_drained(backend: Backend) -> bool:
    """Whether every record is processed, every output published and every request answered."""
    before = await backend.lag()
    if any(row.lag or row.outbox for row in before):
        return False
    async with aclosing(backend.stored(PENDING.name)) as pending:
        if await anext(pending, None):
            return False
    return await backend.lag() == before  # or an answer came between the two looks


async def wait_until_drained(backend: Backend) -> None:
    while not await is_drained(backend):
        await asyncio.sleep(0.2)
