"""Games begin, are looked at frame by frame, and end."""

from collections.abc import Iterator
from dataclasses import fields

from reactivex import compose

from quarkmind.model.durable import Deadline
from quarkmind.model.game.catalog import NEWEST_PATCH, TYPES
from quarkmind.model.game.clock import milliseconds
from quarkmind.model.game.frame import Frame, Result, Setup
from quarkmind.model.game.moments import TIERS, Moment
from quarkmind.model.game.review import Game, GameResult, Notice, PastGame
from quarkmind.model.game.tables import GameTables
from quarkmind.model.record import MINUTE, Record, Tick
from quarkmind.model.table import Table
from quarkmind.operators.stage import Operator, on

ABANDONED_AFTER = 10 * MINUTE
"""Of silence in a live game. It has to outlast a pause."""
MOST_OPEN_GAMES = 8

_CLOCKS_DIFFER = MINUTE  # between a live game's start and the one that its replay gives


class Began(Record):
    game: Game


class FrameAnalysis(Record):
    """A frame on its way down the pipeline, with what the stages before have found in it."""

    game: Game
    frame: Frame
    moments: tuple[Moment, ...] = ()
    standing: tuple[str, ...] = ()
    """The kinds of earlier moments that still hold."""

    def moment(self, kind: str, text: str, subject: str | None = None) -> Moment:
        frame = self.frame
        return Moment(
            at=frame.at,
            game=frame.game,
            loop=frame.loop,
            kind=kind,
            tier=TIERS[kind],
            text=text,
            subject=subject,
        )


class Ended(Record):
    game: Game
    result: Result
    abandoned: bool = False

    @property
    def at(self) -> int:
        return self.game.began + milliseconds(self.game.loop)


def follow_games(tables: GameTables) -> Operator:
    """Turn frames into the beginning of a game, a look at each of its frames, and its end.

    Keyed by player, with a clock for each game that never goes back. Keeps a row for each game in
    progress, and clears every table of a game once the stages below have seen it end.
    """

    def follow(frame: Frame) -> Iterator[Record]:
        if frame.setup:
            yield from begin(frame, frame.setup)
        game = tables.games.get(frame.game)
        if game is None or frame.loop < game.loop:
            return
        unknown = _newer_than_playbook(game, frame)
        game = tables.games[game.id] = game.but(loop=frame.loop, unknown=game.unknown + unknown)
        if unknown:
            text = f"Newer than the playbook: {', '.join(unknown)}. Advice will be general."
            yield Notice(at=frame.at, game=game.id, loop=frame.loop, text=text)
        if game.setup.live:
            tables.deadlines[game.id] = Deadline(at=frame.at + ABANDONED_AFTER, live=True)
        yield FrameAnalysis(game=game, frame=frame)
        if frame.result:
            yield from end(Ended(game=game, result=frame.result))

    def begin(frame: Frame, setup: Setup) -> Iterator[Record]:
        if frame.game in tables.games:  # an earlier run through it was cut short
            yield from abandon(frame.game)
        if len(tables.games) >= MOST_OPEN_GAMES:
            yield from abandon(min(tables.games.values(), key=lambda game: game.began).id)
        began = frame.at - milliseconds(frame.loop)
        game = tables.games[frame.game] = Game(
            id=frame.game,
            setup=setup,
            began=began,
            loop=frame.loop,
            repeat=frame.game in tables.history or _was_coached_live(tables.history, setup, began),
        )
        yield Began(game=game)

    def expire(tick: Tick) -> Iterator[Record]:
        for name, deadline in tables.deadlines.items():
            if deadline.at <= tick.at:
                yield from abandon(name)

    def abandon(name: str) -> Iterator[Record]:
        return end(Ended(game=tables.games[name], result="unknown", abandoned=True))

    def end(ended: Ended) -> Iterator[Record]:
        game = ended.game
        yield GameResult(at=ended.at, game=game.id, loop=game.loop, result=ended.result)
        yield ended
        for table in (getattr(tables, field.name) for field in fields(tables)):
            if table is not tables.history:
                for name in [name for name in table if name.partition("/")[0] == game.id]:
                    del table[name]

    return compose(on(Frame, follow), on(Tick, expire))


def _was_coached_live(history: Table[PastGame], setup: Setup, began: int) -> bool:
    """Its replay has another id, and would pass what the player was told for chance."""
    return not setup.heard and any(
        past.heard and past.began - _CLOCKS_DIFFER <= began < past.began + milliseconds(past.loops)
        for past in history.values()
    )


def _newer_than_playbook(game: Game, frame: Frame) -> tuple[str, ...]:
    if game.unknown:
        return ()
    patch = game.setup.patch[:3]
    if patch > NEWEST_PATCH:
        return (f"patch {'.'.join(map(str, patch))}",)
    return tuple(sorted({*frame.units, *frame.buildings} - TYPES.keys()))
