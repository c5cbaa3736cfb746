"""The replays that a command line names, reviewed in the order of play."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from quarkmind.cli.common.screen import notify
from quarkmind.cli.game.review import Reviewer
from quarkmind.model.errors import InputError
from quarkmind.model.game.wording import GameLog
from quarkmind.runtime.ahead import ahead
from quarkmind.services.game.reviews import ReviewRunner
from quarkmind.streams.sources.sc2.replay.file import (
    Recording,
    ReplayHeader,
    read_header,
)
from quarkmind.streams.sources.sc2.replay.folder import appearances, replays_under

_WORTH_HELPERS = 8  # games; a helper takes as long to start as three reviews


class Reviewed(NamedTuple):
    recording: Recording
    log: GameLog


class Batch:
    """A bad file is reported and the rest go on, unless it is the only one."""

    def __init__(self, given: Sequence[Path]) -> None:
        self._named = {path for path in given if not path.is_dir()}
        self._paths = list(dict.fromkeys(file for path in given for file in _expanded(path)))
        self._failed: set[Path] = set()
        headers: dict[Path, ReplayHeader] = {}
        for path in self._paths:
            try:
                headers[path] = read_header(path)
            except InputError as error:
                self._fail(path, error)
        self._headers = headers
        self.played = appearances(headers.values())
        self.order = sorted(headers, key=lambda path: headers[path].began)

    @property
    def is_folder(self) -> bool:
        """It has several games, and not all were named."""
        return len(self._paths) > max(len(self._named), 1)

    @property
    def failed(self) -> bool:
        """A stray file in a folder is no failure, as long as something was reviewed."""
        return bool(self._failed & self._named) or len(self._failed) == len(self._paths)

    def reviews(self, runner: ReviewRunner, reviewer: Reviewer) -> Iterator[Reviewed]:
        reviewer.played, reviewer.alone = self.played, len(self._paths) == 1
        jobs = (reviewer.preparation(runner, path, self._headers[path]) for path in self.order)
        results = ahead(jobs) if len(self.order) >= _WORTH_HELPERS else (job() for job in jobs)
        with closing(results), reviewer.printer.progress("Reviewing", len(self.order)) as report:
            for done, (path, prepared) in enumerate(zip(self.order, results, strict=True)):

                def advance(share: float, done: int = done) -> None:
                    report(done + share)

                try:
                    if isinstance(prepared, InputError):
                        raise prepared
                    recording, frames = prepared
                    player = reviewer.pick(runner, path, recording)
                    log = reviewer.review(
                        runner, path, recording, player, advance, frames.get(player)
                    )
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
