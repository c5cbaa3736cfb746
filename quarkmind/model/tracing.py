"""A tap on a processor's stages, and what it shows. None of it is kept."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from typing import Protocol, TypeAlias

from pydantic import Field, JsonValue

from quarkmind.model.record import Event, Record
from quarkmind.model.retraction import WITHHELD

REQUESTS = "requests"
"""The channel on which taps are asked for. Each is answered on the channel of its id."""
RENEW_EVERY, LEASE = 1.0, 4.0  # seconds

Receive: TypeAlias = Callable[[float], Awaitable[list[bytes]]]
"""Gives the messages that have come, and waits for some for up to so many seconds."""


class Channels(Protocol):
    """Messages between a system's processes. None is kept once it is read or abandoned."""

    async def send(self, channel: str, messages: list[bytes]) -> None: ...

    def listen(self, channel: str) -> AbstractAsyncContextManager[Receive]: ...

    async def abandon(self, channel: str) -> None:
        """Its listener has gone."""


class StageTap(Record):
    id: str = Field(pattern=r"^[0-9a-f]{16}$")
    processor: str
    stages: tuple[str, ...]
    key: str


class Shown(Record):
    type: str
    value: JsonValue


class Write(Record):
    table: str
    name: str
    value: JsonValue
    """None if the row was deleted."""


class Move(Record):
    """What one stage did with one record."""

    stage: str
    operator: str = ""
    """The durable operator that acted, if one did."""
    took: Shown
    passed: bool = False
    """Whether the record itself went on."""
    emitted: tuple[Shown, ...] = ()
    wrote: tuple[Write, ...] = ()
    error: str = ""


class Trace(Event):
    """All that came of one input. One with no moves only says that the tap is on."""

    moves: tuple[Move, ...] = ()
    left_out: int = 0
    """The moves that were past the limit, since the last such count."""

    def withheld(self) -> "Trace":
        """With its stages, types and tables, and nothing else."""

        def blank(move: Move) -> Move:
            return move.but(
                took=move.took.but(value=WITHHELD),
                emitted=tuple(one.but(value=WITHHELD) for one in move.emitted),
                wrote=tuple(w.but(name=WITHHELD, value=w.value and WITHHELD) for w in move.wrote),
                error=move.error.partition(":")[0],
            )

        return self.but(moves=tuple(map(blank, self.moves)))
