"""Closes the loop between the practice model and the game processor."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from quarkmind.model.game.advice import Action, Advice
from quarkmind.model.game.frame import CoachName, Mode, Result, Strategy
from quarkmind.model.game.topics import FRAMES
from quarkmind.model.record import HOUR
from quarkmind.model.topic import Envelope
from quarkmind.operators.game.lifecycle import Games
from quarkmind.practice.game import LONGEST_GAME, PracticeGame, practice_setup
from quarkmind.practice.players import OPPONENTS
from quarkmind.runtime.embedded.replay import Replay

FIRST_GAME = 1_767_225_600_000
"""Practice has a calendar of its own, an hour a game from 2026, so a seed gives one output."""


@dataclass(frozen=True)
class Fixture:
    mode: Mode
    seed: int
    opponent: str | None = None
    """By default the seed picks one."""
    strategy: Strategy | None = None
    coach: CoachName | None = None
    heed: float = 0.7
    heard: bool = True
    """Whether advice and actions reach the game. If not, a student is unadvised, an agent idle."""
    narrated: bool = False
    limit: int = LONGEST_GAME


class Practice:
    """Plays games through a replay, whose listener must pass all records on to `hear`."""

    def __init__(self) -> None:
        self._game: PracticeGame | None = None

    def hear(self, envelopes: Sequence[Envelope]) -> None:
        for record in (envelope.value for envelope in envelopes):
            game = self._game
            if game and isinstance(record, Action | Advice) and record.game == game.frame.game:
                if isinstance(record, Action):
                    game.carry_out(record)
                elif game.student:
                    game.student.hear(record)

    def play(self, replay: Replay, fixture: Fixture) -> Result:
        """The game takes no step until the processor has answered its frame."""
        opponent = fixture.opponent or Random(fixture.seed).choice(list(OPPONENTS))
        setup = practice_setup(fixture.mode, opponent).but(
            strategy=fixture.strategy,
            coach=fixture.coach,
            heard=fixture.heard,
            narrated=fixture.narrated,
        )
        key = setup.player.handle
        earlier = replay.runner.tables(Games, key).history.values()
        began = max((past.began + HOUR for past in earlier), default=FIRST_GAME)
        name = f"practice-{fixture.mode}-{(began - FIRST_GAME) // HOUR + 1}-seed{fixture.seed}"
        game = PracticeGame(name, began, setup, fixture.seed, fixture.heed, fixture.limit)
        self._game = game if fixture.heard else None
        while True:
            replay.run([Envelope(FRAMES, key, game.frame)])
            if game.frame.result:
                return game.frame.result
            game.step()
