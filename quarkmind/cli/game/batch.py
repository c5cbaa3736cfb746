"""The replays that a command line names, reviewed in the order of play."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from quarkmind.app.game.reviews import Desk
from quarkmind.cli.game.review import Reviewer
from quarkmind.cli.screen import notify
from quarkmind.model.errors import InputError
from quarkmind.model.game.log import GameLog
from quarkmind.streams.sc2_replay.file import Cover, Recording, read_cover, read_recording
from quarkmind.streams.sc2_replay.folder import replays_under
from quarkmind.streams.sc2_replay.owner import appearances


class Reviewed(NamedTuple):
    recording: Recording
    log: GameLog


class Batch:
    """A bad file is reported and the rest go on, unless it is the only one."""

    def __init__(self, given: Sequence[Path]) -> None:
        self._named = {path for path in given if not path.is_dir()}
        self._paths = list(dict.fromkeys(file for path in given for file in _expanded(path)))
        self._failed: set[Path] = set()
        covers: dict[Path, Cover] = {}
        for path in self._paths:
            try:
                covers[path] = read_cover(path)
            except InputError as error:
                self._fail(path, error)
        self.played = appearances(covers.values())
        self.order = sorted(covers, key=lambda path: covers[path].began)

    @property
    def failed(self) -> bool:
        """A stray file in a folder is no failure, as long as something was reviewed."""
        return bool(self._failed & self._named) or len(self._failed) == len(self._paths)

    def reviews(self, desk: Desk, reviewer: Reviewer) -> Iterator[Reviewed]:
        reviewer.played = self.played
        with reviewer.printer.progress("Reviewing", len(self.order)) as report:
            for done, path in enumerate(self.order):

                def advance(share: float, done: int = done) -> None:
                    report(done + share)

                try:
                    recording = read_recording(path)
                    player = reviewer.pick(desk, path, recording)
                    log = reviewer.review(desk, path, recording, player, advance)
                except InputError as error:
                    self._fail(path, error)
                else:
                    yield Reviewed(recording, log)

    def _fail(self, path: Path, error: InputError) -> None:
        if len(self._paths) == 1:
            raise error
        self._failed.add(path)
        notify(f"Skipped {error}", "red")


def _expanded(path: Path) -> list[Path]:
    found = list(replays_under(path)) if path.is_dir() else [path]
    if not found:
        raise InputError(path, "there is no .SC2Replay file in this folder")
    return found
