"""Character files, watched while the bots run."""

import logging
from collections.abc import Collection, Sequence
from pathlib import Path

from quarkmind.model.character import Character
from quarkmind.model.errors import InputError
from quarkmind.services.gateway.platforms import token_of
from quarkmind.streams.sources.files.character_file import (
    character_paths,
    read_character,
    read_characters,
)

log = logging.getLogger(__name__)


class Roster:
    """Every file must be good at the start. After that, the last good version stays in force."""

    def __init__(self, given: Sequence[Path], platforms: Collection[str] | None = None) -> None:
        """With `platforms`, characters on any other are left to another process."""
        self._given, self._platforms = given, platforms
        self._good = dict(zip(character_paths(given), read_characters(given), strict=True))
        self._stamps = self._look()
        self._missing: set[Path] = set()

    @property
    def cast(self) -> dict[str, Character]:
        return {
            character.key: character
            for character in self._good.values()
            if self._platforms is None or character.platform in self._platforms
        }

    def refresh(self) -> None:
        stamps = self._look()
        # Editors save by replacing a file, so it must be missing twice running to count as gone.
        missing = self._good.keys() - stamps.keys()
        for path in missing & self._missing:
            del self._good[path]
        self._missing = missing
        for path, stamp in stamps.items():
            if self._stamps.get(path) != stamp:
                self._load(path)
        self._stamps = stamps

    def _look(self) -> dict[Path, tuple[int, int]]:
        return {path: stamp for path in character_paths(self._given) if (stamp := _stamp(path))}

    def _load(self, path: Path) -> None:
        try:
            character = read_character(path)
            for other, known in list(self._good.items()):
                if other != path and known.key == character.key:
                    if other not in self._missing:
                        raise InputError(path, f"name: {other} is also {character.key}")
                    del self._good[other]  # the file was renamed
            self._good[path] = character
        except InputError as error:
            log.error("a character file was not taken", extra={"cause": str(error)})


def open_roster(paths: Sequence[Path], platforms: Collection[str] | None = None) -> Roster:
    """Refuses a bad file or a missing token before anything connects."""
    roster = Roster(paths, platforms)
    if not roster.cast:
        raise InputError("--character", f"none has the platform {' or '.join(platforms or ())}")
    for character in roster.cast.values():
        token_of(character)
    return roster


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
