"""Turns frames into the start of a game, an analysis of each frame, and its end."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from reactivex import compose

from quarkmind.model.durable import Due, Timer
from quarkmind.model.game.catalog import NEWEST_PATCH, TYPES
from quarkmind.model.game.clock import milliseconds
from quarkmind.model.game.frame import Frame, Setup
from quarkmind.model.game.review import GameResult, Notice, PastGame
from quarkmind.model.record import MINUTE
from quarkmind.model.table import Table
from quarkmind.operators.durable.timers import Timers
from quarkmind.operators.game.analysis import Began, Ended, FrameAnalysis, Game
from quarkmind.operators.stage import Operator, on, stage
from quarkmind.operators.tables.rules import InPlace
from quarkmind.operators.tables.upkeep import Evict

ABANDONED_AFTER = 10 * MINUTE
"""Of silence in a live game. It has to outlast a pause."""
MOST_OPEN_GAMES = 8
GAMES_KEPT = 200
"""In each player's history."""

_CLOCKS_DIFFER = MINUTE  # between a live game's start and the one that its replay gives


ONE_PER_GAME = InPlace(named=str, evict=True)
"""A game's row is named by its id, and goes when it ends."""
MANY_PER_GAME = InPlace(named=lambda name: name.rpartition("/")[0], evict=True)
"""The same, for rows named by `row_name`."""


def row_name(game: str, part: str) -> str:
    """A game's id may hold slashes, so `part` must not."""
    return f"{game}/{part}"


class GameFellSilent(Due):
    game: str


@dataclass(frozen=True)
class Games:
    """A player's games in progress, and the latest that are over."""

    games: Annotated[Table[Game], ONE_PER_GAME]
    deadlines: Annotated[Table[Timer[GameFellSilent]], ONE_PER_GAME]
    history: Table[PastGame]


@stage(emits=(Began, FrameAnalysis, Ended, Notice, GameResult, Evict))
def follow_games(tables: Games) -> Operator:
    """Start a game on its first frame, and end it on its last or after a long silence.

    Keyed by player, with a clock for each game that never goes back. Keeps a row for each game in
    progress. Once the later stages have seen a game end, it evicts that game's rows.
    """
    games, history = tables.games, tables.history
    timers = Timers(tables.deadlines, GameFellSilent)

    def follow(frame: Frame) -> Iterator[object]:
        if frame.setup:
            yield from begin(frame, frame.setup)
        game = games.get(frame.game)
        if game is None or frame.loop < game.loop:
            return
        unknown = _newer_than_playbook(game, frame)
        game = games[game.id] = game.but(loop=frame.loop, unknown=game.unknown + unknown)
        if unknown:
            text = f"Newer than the playbook: {', '.join(unknown)}. Advice will be general."
            yield Notice(at=frame.at, game=game.id, loop=frame.loop, text=text)
        if game.setup.live:
            timers.set(game.id, frame.at + ABANDONED_AFTER, GameFellSilent(game=game.id))
        # Advice rests on the analysis, so it must hold nothing that the fog hid.
        yield FrameAnalysis(
            game=game, frame=frame.but(hindsight=None) if frame.hindsight else frame
        )
        if frame.result:
            yield from end(Ended(game=game, result=frame.result, hindsight=frame.hindsight))

    def begin(frame: Frame, setup: Setup) -> Iterator[object]:
        if frame.game in games:  # an earlier run through it was cut short
            yield from abandon(frame.game)
        if len(games) >= MOST_OPEN_GAMES:
            yield from abandon(min(games.values(), key=lambda game: game.began).id)
        began = frame.at - milliseconds(frame.loop)
        known = frame.game if frame.game in history else _coached_live_as(history, setup, began)
        game = games[frame.game] = Game(
            id=frame.game,
            setup=setup,
            began=began,
            loop=frame.loop,
            repeat=known is not None or _predates(history, began),
            recorded_as=known,
        )
        yield Began(game=game, hindsight=frame.hindsight)

    def abandon(name: str) -> Iterator[object]:
        return end(Ended(game=games[name], result="unknown", abandoned=True))

    def end(ended: Ended) -> Iterator[object]:
        game = ended.game
        yield GameResult(at=ended.at, game=game.id, loop=game.loop, result=ended.result)
        yield ended
        yield Evict(game.id)

    return compose(
        timers.fire(), on(GameFellSilent, lambda silent: abandon(silent.game)), on(Frame, follow)
    )


def _coached_live_as(history: Table[PastGame], setup: Setup, began: int) -> str | None:
    """Its replay has another id, and would pass what the player was told for chance."""
    if setup.heard:
        return None
    running = [
        past
        for past in history.values()
        if past.heard
        and past.began - _CLOCKS_DIFFER <= began < past.began + milliseconds(past.loops)
    ]
    return min(running, key=lambda past: abs(past.began - began)).game if running else None


def _predates(history: Table[PastGame], began: int) -> bool:
    return len(history) >= GAMES_KEPT and all(began < past.began for past in history.values())


def _newer_than_playbook(game: Game, frame: Frame) -> tuple[str, ...]:
    if game.unknown:
        return ()
    patch = game.setup.patch[:3]
    if patch > NEWEST_PATCH:
        return (f"patch {'.'.join(map(str, patch))}",)
    unlisted = {*frame.units, *frame.buildings} - TYPES.keys()
    # A name such as `GhostAlternate` is another form of a known type.
    return tuple(sorted(name for name in unlisted if not name.startswith(tuple(TYPES))))
