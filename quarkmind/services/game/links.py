"""How a game's frames reach the processor, and its records come back: in process or by Kafka."""

from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from typing import Protocol

from pydantic import ValidationError

from quarkmind.model.game.frame import GameEvent
from quarkmind.model.game.review import Briefing
from quarkmind.model.game.topics import OUTPUTS
from quarkmind.model.reading import Position, Span
from quarkmind.model.record import MINUTE
from quarkmind.model.topic import Envelope
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.runtime.embedded.live import Live
from quarkmind.runtime.embedded.runner import Listener
from quarkmind.runtime.embedded.session import open_live
from quarkmind.services.backend.protocol import Backend, open_backend
from quarkmind.wall_clock import wall_clock

NO_WORKERS = "no worker has answered. Is `quarkmind worker` running on this Kafka?"

_OUTPUTS = {topic.name: topic for topic in OUTPUTS}
_CLOCKS_DIFFER = MINUTE  # between this machine and the workers


class Link(Protocol):
    round_trip: float
    """The longest, in seconds, that it is worth waiting for a frame's records after `send`."""

    async def briefings(self) -> list[Briefing]:
        """The latest of each account."""

    async def send(self, envelope: Envelope) -> None: ...

    async def run(self, key: str, game: str) -> None:
        """Pass this game's records to the listener, until cancelled."""


class Embedded:
    round_trip = 0.0

    def __init__(self, live: Live) -> None:
        self._live = live

    async def briefings(self) -> list[Briefing]:
        rows = self._live.runner.store.rows(["game.briefings"])
        return [Briefing.model_validate_json(row.payload or b"") for row in rows]

    async def send(self, envelope: Envelope) -> None:
        self._live.send(envelope)
        self._live.catch_up()

    async def run(self, key: str, game: str) -> None:
        await self._live.run()


class Deployed:
    round_trip = 0.3

    def __init__(self, backend: Backend, listener: Listener, has_tables: bool) -> None:
        self._backend, self._listener, self._has_tables = backend, listener, has_tables
        self._since = recently()

    async def briefings(self) -> list[Briefing]:
        return await latest_briefings(self._backend) if self._has_tables else []

    async def send(self, envelope: Envelope) -> None:
        await self._backend.publish([envelope])

    async def run(self, key: str, game: str) -> None:
        async for envelope in read_game(self._backend, key, game, Span(self._since, None)):
            self._listener([envelope])


@asynccontextmanager
async def open_link(settings: DeploymentSettings, listener: Listener) -> AsyncIterator[Link]:
    if settings.deployed:
        async with open_backend(settings) as backend:
            yield Deployed(backend, listener, has_tables=bool(settings.redis))
    else:
        with open_live(settings, settings.lasting_home, listener) as live:
            yield Embedded(live)


async def latest_briefings(backend: Backend) -> list[Briefing]:
    rows = backend.rows("game.briefings")
    return [Briefing.model_validate_json(row.payload or b"") async for row in rows]


def recently() -> Position:
    return Position("time", wall_clock() - _CLOCKS_DIFFER)


async def read_game(
    backend: Backend, key: str, game: str, span: Span, topics: Sequence[str] = tuple(_OUTPUTS)
) -> AsyncGenerator[Envelope, None]:
    """One game's records. Order holds within a topic, and not between two."""
    async with aclosing(backend.read(topics, span, key=key)) as entries:
        async for entry in entries:
            topic, record = _OUTPUTS[entry.topic], None
            with suppress(ValidationError):  # anyone can write to a topic
                record = topic.parse(entry.payload)
            if isinstance(record, GameEvent) and record.game == game:
                yield Envelope(topic, key, record, entry.payload)
