"""Where a replay is reviewed: on the embedded runner, or by deployed workers."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from contextlib import aclosing, contextmanager
from typing import Protocol

from quarkmind.model.errors import QuarkMindError
from quarkmind.model.game.frame import Frame
from quarkmind.model.game.topics import BRIEFINGS
from quarkmind.model.reading import Span
from quarkmind.model.table import StoredRow
from quarkmind.model.topic import Envelope
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.runtime.embedded.replay import Replay
from quarkmind.runtime.embedded.runner import Listener
from quarkmind.runtime.embedded.session import open_replay
from quarkmind.runtime.settings import Settings
from quarkmind.services.backend.protocol import Backend, open_backend, with_backend
from quarkmind.services.game.ending import Ending
from quarkmind.services.game.links import NO_WORKERS, read_game, recently

_PATIENCE = 60  # seconds


class ReviewRunner(Protocol):
    @property
    def keeps(self) -> bool:
        """Whether what is learned outlasts the command."""

    def rows(self, table: str, key: str | None = None) -> Sequence[StoredRow]: ...

    def run(self, frames: Iterable[Envelope]) -> None:
        """Returns once the listener has had every record of this one game."""


class LocalReviewRunner:
    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self.keeps = replay.runner.store.path is not None

    def rows(self, table: str, key: str | None = None) -> Sequence[StoredRow]:
        return list(self._replay.runner.store.rows([f"game.{table}"], key))

    def run(self, frames: Iterable[Envelope]) -> None:
        self._replay.run(frames)


class RemoteReviewRunner:
    keeps = True

    def __init__(self, settings: DeploymentSettings, listener: Listener) -> None:
        self._settings, self._listener = settings, listener

    def rows(self, table: str, key: str | None = None) -> Sequence[StoredRow]:
        async def read(backend: Backend) -> list[StoredRow]:
            return [row async for row in backend.rows(f"game.{table}", key)]

        return with_backend(self._settings, read) if self._settings.redis else []

    def run(self, frames: Iterable[Envelope]) -> None:
        sent = list(frames)
        records = asyncio.run(self._exchange(sent))
        # A game's log opens with its briefing.
        self._listener(sorted([*sent, *records], key=lambda e: e.topic is not BRIEFINGS))

    async def _exchange(self, frames: list[Envelope]) -> list[Envelope]:
        key, first, since, ending = frames[0].key, frames[0].value, recently(), Ending()
        assert isinstance(first, Frame)
        async with open_backend(self._settings) as backend:
            await backend.publish(frames)
            following = read_game(backend, key, first.game, Span(since, None))
            try:
                async with asyncio.timeout(_PATIENCE), aclosing(following):
                    while not ending.complete:
                        ending.note((await anext(following)).value)
            except TimeoutError:
                raise QuarkMindError(NO_WORKERS) from None
            # Again, to the ends of the topics: the verdicts can overtake the moments.
            again = read_game(backend, key, first.game, Span(since))
            return list({(e.topic, e.payload): e async for e in again}.values())


@contextmanager
def open_review_runner(settings: Settings, listener: Listener) -> Iterator[ReviewRunner]:
    if isinstance(settings, DeploymentSettings) and settings.deployed:
        yield RemoteReviewRunner(settings, listener)
    else:
        with open_replay(settings, listener) as replay:
            yield LocalReviewRunner(replay)
