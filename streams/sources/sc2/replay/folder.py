"""Folders of replays: which files are new, and whose they are."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_documents_path

from quarkmind.model.errors import InputError
from quarkmind.streams.sources.sc2.replay.file import ReplayHeader

_IN_WINE = "drive_c/users/*/Documents/StarCraft II/Accounts"
_UNDER_HOME = (
    "Documents/StarCraft II/Accounts",
    "OneDrive/Documents/StarCraft II/Accounts",
    "Library/Application Support/Blizzard/StarCraft II/Accounts",
    f".wine/{_IN_WINE}",
    f"Games/*/{_IN_WINE}",
    f".local/share/Steam/steamapps/compatdata/*/pfx/{_IN_WINE}",
)
_HANDLE = re.compile(r"\d+-S2-\d+-\d+")


def usual_folder() -> Path:
    """Where the game keeps its accounts on Windows, on macOS, or under Wine."""
    places = [user_documents_path() / "StarCraft II" / "Accounts"]
    places += [found for pattern in _UNDER_HOME for found in sorted(Path.home().glob(pattern))]
    for place in places:
        if place.is_dir():
            return place
    raise InputError("FOLDER", "no StarCraft II folder is in the usual places, so name yours")


def replays_under(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders.sort()
        yield from (Path(parent, n) for n in sorted(names) if n.lower().endswith(".sc2replay"))


class _Mark(NamedTuple):
    size: int
    written: float


class FolderWatch:
    """Tells which replays under a folder are new and no longer being written."""

    def __init__(self, folder: Path, since: float) -> None:
        """Files that are there already count only if they were written after `since`."""
        self._folder = folder
        self._last = self._look()
        self._given = {path: mark for path, mark in self._last.items() if mark.written < since}

    def settled(self) -> list[Path]:
        """Those unchanged since the last call, each once. A file that changes again comes again."""
        before, self._last = self._last, self._look()
        self._given = {p: mark for p, mark in self._given.items() if self._last.get(p) == mark}
        ready = {
            path: mark
            for path, mark in self._last.items()
            if mark.size and mark == before.get(path) and path not in self._given
        }
        self._given |= ready
        return list(ready)

    def newest(self, count: int) -> list[Path]:
        return sorted(self._last, key=lambda path: self._last[path].written)[-count:]

    def _look(self) -> dict[Path, _Mark]:
        marks = {}
        for path in replays_under(self._folder):
            with suppress(OSError):  # it went away between the listing and now
                status = path.stat()
                marks[path] = _Mark(status.st_size, status.st_mtime)
        return marks


def appearances(headers: Iterable[ReplayHeader]) -> Counter[str]:
    return Counter(handle for header in headers for handle in header.accounts)


def guess_owner(
    path: Path, header: ReplayHeader, played: Counter[str], known: Iterable[str]
) -> tuple[str | None, str]:
    """The handle of the player whose replay this is, and how that was told."""
    for part in path.absolute().parts:
        if _HANDLE.fullmatch(part) and part in header.accounts:
            return part, "whose account folder it is in"
    if len(header.accounts) == 1:
        return next(iter(header.accounts)), "the only person in the game"
    ranked = sorted(header.accounts, key=played.__getitem__, reverse=True)
    if ranked and played[ranked[0]] > played[ranked[1]]:
        return ranked[0], "who is in most of these replays"
    for handle in known:
        if handle in header.accounts:
            return handle, "whom you have reviewed before"
    return None, "the first player"
