"""Tells which of the two names that the client shows is the player's, and their account."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from quarkmind.cli.common.screen import notify
from quarkmind.model.game.catalog import Race
from quarkmind.model.game.frame import Player
from quarkmind.model.game.ladder import Entrant
from quarkmind.streams.sources.sc2.replay.file import ReplayHeader
from quarkmind.streams.sources.sc2.replay.owner import appearances, guess_owner


class Accounts:
    """The client names no accounts, so they come from replays. The latest in use wins a tie."""

    def __init__(self, wanted: str | None) -> None:
        self._wanted = wanted.casefold() if wanted and not wanted.isdigit() else None
        self._names: dict[str, str] = {}
        """By handle, the latest last."""
        self._races: dict[str, Race] = {}

    @property
    def handles(self) -> list[str]:
        """The latest first."""
        return list(reversed(self._names))

    def add(self, player: Player) -> None:
        self._add(player.handle, player.name)
        self._races[player.handle] = player.race

    def add_owners(self, headers: Mapping[Path, ReplayHeader]) -> None:
        """Of these replays, which come oldest first."""
        played: Counter[str] = appearances(headers.values())
        for path, header in headers.items():
            owner, _ = guess_owner(path, header, played, self.handles)
            for handle, name in header.accounts.items():
                if handle == owner or self._wanted in (handle.casefold(), name.casefold()):
                    self._add(handle, name)

    def identify(self, entrants: Sequence[Entrant]) -> tuple[str, int] | None:
        for handle in self.handles:
            name = self._names[handle].casefold()
            if memberships := [n for n, one in enumerate(entrants) if one.name.casefold() == name]:
                # Two barcodes can look the same.
                return handle, max(
                    memberships, key=lambda n: entrants[n].race == self._races.get(handle)
                )
        names = " nor ".join(one.name for one in entrants)
        notify(f"No briefing: neither {names} is known as you. A reviewed game makes you known.")
        return None

    def _add(self, handle: str, name: str) -> None:
        if self._wanted in (None, handle.casefold(), name.casefold()):
            self._names.pop(handle, None)
            self._names[handle] = name
