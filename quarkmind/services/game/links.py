"""How a game's frames reach the processor, and its records come back: in process or by Kafka."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable, Coroutine, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from typing import Any, NamedTuple

from pydantic import ValidationError

from quarkmind.model.game.advice import Advice, Compliance, Outcome
from quarkmind.model.game.frame import GameEvent
from quarkmind.model.game.review import Review
from quarkmind.model.game.topics import OUTPUTS
from quarkmind.model.record import MINUTE, Record
from quarkmind.model.topic import Envelope, Position, Span
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.runtime.embedded.runner import Listener
from quarkmind.runtime.embedded.session import open_live
from quarkmind.services.backend.embedded import LiveBackend
from quarkmind.services.backend.opening import open_backend
from quarkmind.services.backend.protocol import Backend
from quarkmind.wall_clock import wall_clock

NO_WORKERS = "no worker has answered. Is `quarkmind worker` running on this Kafka?"

_OUTPUTS = {topic.name: topic for topic in OUTPUTS}
_CLOCKS_DIFFER = MINUTE  # between this machine and the workers


class Link(NamedTuple):
    backend: Backend
    run: Callable[[str, str], Coroutine[Any, Any, object]]
    """Passes the records of this key and game to the listener, until cancelled."""
    round_trip: float
    """The longest, in seconds, that it is worth waiting for a frame's records."""


@asynccontextmanager
async def open_link(settings: DeploymentSettings, listener: Listener) -> AsyncIterator[Link]:
    async def follow(key: str, game: str) -> None:
        async for envelope in read_game(backend, key, game, Span(since, None)):
            listener([envelope])

    since = recently()
    if settings.deployed:
        async with open_backend(settings) as backend:
            yield Link(backend, follow, 0.3)
    else:
        with open_live(settings, settings.lasting_home, listener) as live:
            async with aclosing(LiveBackend(settings.lasting_home, live)) as embedded:
                yield Link(embedded, lambda *_: live.run(), 0)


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


class Ending:
    def __init__(self) -> None:
        self._review: Review | None = None
        self._expected: int | None = None
        self._advised: set[str] = set()
        self._judged: set[str] = set()

    def note(self, record: Record) -> None:
        if isinstance(record, Advice):
            self._advised.add(record.id)
        elif isinstance(record, Outcome):
            self._judged.add(record.advice)
        elif isinstance(record, Review):
            self._review = record
        elif isinstance(record, Compliance):
            self._expected = (
                record.endorsed + record.challenged + record.neutral + record.superseded
            )

    @property
    def complete(self) -> bool:
        if self._review is None:
            return False
        all_in = self._expected == len(self._advised) == len(self._judged)
        return all_in or self._review.setup.mode == "ai"
