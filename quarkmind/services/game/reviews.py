"""Where a replay is reviewed: on the embedded runner, or by deployed workers."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import aclosing, contextmanager
from dataclasses import dataclass

from quarkmind.model.errors import QuarkMindError
from quarkmind.model.game.frame import Frame
from quarkmind.model.game.review import Drill
from quarkmind.model.game.stats import PlayerHistory
from quarkmind.model.game.topics import BRIEFINGS
from quarkmind.model.table import Keyed, Row, Table
from quarkmind.model.topic import Envelope, Span
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.runtime.embedded.replay import Replay
from quarkmind.runtime.embedded.runner import Listener
from quarkmind.runtime.embedded.session import open_replay
from quarkmind.runtime.settings import Settings
from quarkmind.services.backend.opening import open_backend, read_rows
from quarkmind.services.game.links import NO_WORKERS, Ending, read_game, recently
from quarkmind.services.game.players import DRILL_SHEETS, LATEST_BRIEFINGS, PAST_GAMES

_PATIENCE = 60  # seconds


@dataclass(frozen=True)
class ReviewRunner:
    settings: Settings
    listener: Listener
    replay: Replay | None
    """None if deployed workers do the work."""

    @property
    def keeps(self) -> bool:
        """Whether what is learned outlasts the command."""
        return self.replay is None or self.replay.runner.store.path is not None

    def rows(self, table: Table[Row], key: str | None = None) -> list[Keyed[Row]]:
        if self.replay:
            return list(self.replay.runner.store.rows(table, key))
        return read_rows(self._deployment, table, key) if self._deployment.redis else []

    @property
    def _deployment(self) -> DeploymentSettings:
        assert isinstance(self.settings, DeploymentSettings)
        return self.settings

    def run(self, frames: Iterable[Envelope]) -> None:
        """Returns once the listener has had every record of this one game."""
        if self.replay:
            self.replay.run(frames)
            return
        sent = list(frames)
        records = asyncio.run(self._exchange(sent))
        # A game's log opens with its briefing.
        self.listener(sorted([*sent, *records], key=lambda e: e.topic is not BRIEFINGS))

    async def _exchange(self, frames: list[Envelope]) -> list[Envelope]:
        key, first, since, ending = frames[0].key, frames[0].value, recently(), Ending()
        assert isinstance(first, Frame)
        async with open_backend(self._deployment) as backend:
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
        yield ReviewRunner(settings, listener, None)
    else:
        with open_replay(settings, listener) as replay:
            yield ReviewRunner(settings, listener, replay)


def player_histories(runner: ReviewRunner) -> list[PlayerHistory]:
    """The player with the most games first. The practice game's simulated player is left out."""
    games = defaultdict(list)
    drills: defaultdict[str, dict[str, tuple[Drill, ...]]] = defaultdict(dict)
    for row in runner.rows(PAST_GAMES):
        games[row.key].append(row.value)
    for key, race, sheet in runner.rows(DRILL_SHEETS):
        drills[key][race] = sheet.drills
    setups = {row.key: row.value.setup for row in runner.rows(LATEST_BRIEFINGS)}
    histories = [
        PlayerHistory(
            name=setup.player.name,
            games=tuple(sorted(games[key], key=lambda game: (game.began, game.game))),
            drills=drills[key],
        )
        for key, setup in setups.items()
        if games[key] and not setup.practice
    ]
    return sorted(histories, key=lambda history: -len(history.games))
