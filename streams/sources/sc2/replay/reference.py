"""The replay that a player holds their build to."""

from pathlib import Path

from quarkmind.model.errors import InputError
from quarkmind.model.game.clock import LOOPS_PER_MINUTE, game_time
from quarkmind.model.game.frame import Player
from quarkmind.model.game.hindsight import Reference, Side
from quarkmind.streams.sources.sc2.replay.file import Recording, read_recording
from quarkmind.streams.sources.sc2.replay.frames import find_player, setup_for
from quarkmind.streams.sources.sc2.replay.ledger import Ledger
from quarkmind.streams.sources.sc2.replay.sides import side
from quarkmind.streams.sources.sc2.replay.tracker import Stats

_SHORTEST = 3 * LOOPS_PER_MINUTE


class Mismatch(InputError):
    """The reference says nothing about this game."""


class ReferenceGame:
    """Raises `InputError` for a bad file, or a `wanted` player who is not in it."""

    def __init__(self, path: Path, wanted: str | None) -> None:
        self._path, self._recording = path, read_recording(path)
        if self._recording.loops < _SHORTEST:
            lasted = game_time(self._recording.loops)
            raise InputError(path, f"it ended at {lasted}, too soon to show a build")
        players = self._recording.players
        self._players = players if wanted is None else (find_player(path, players, wanted),)
        self._sides: dict[Player, Side] = {}

    def for_game(self, recording: Recording, player: Player) -> Reference:
        """Its side of the player's race, or of several the one that won. Raises `Mismatch`."""
        alike = [one for one in self._players if one.race == player.race]
        won = [one for one in alike if self._recording.results[one.number] == "win"]
        if not alike:
            races = ", ".join(f"{one.name} is {one.race}" for one in self._players)
            raise Mismatch(self._path, f"it has no {player.race} build to hold yours to: {races}")
        if len(choices := won or alike) > 1:
            names = " or ".join(one.name for one in choices)
            raise Mismatch(self._path, f"whose build is meant, {names}? Give --against-player")
        (chosen,) = choices
        if (theirs := _starting_workers(self._recording)) != (own := _starting_workers(recording)):
            cause = f"its patch starts with {theirs} workers and yours with {own}, so times differ"
            raise Mismatch(self._path, cause)
        if chosen not in self._sides:
            self._sides[chosen] = side(self._recording, chosen, Ledger(self._recording, chosen))
        title = f"{self._path.stem}, {setup_for(self._recording, chosen).matchup}"
        return Reference(player=chosen.name, title=title, side=self._sides[chosen])


def _starting_workers(recording: Recording) -> int:
    return next(
        event.workers for event in recording.events if type(event) is Stats and event.workers
    )
