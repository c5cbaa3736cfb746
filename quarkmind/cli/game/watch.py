"""`quarkmind coach watch`: reviews each replay as the game writes it, and accompanies the next."""

import asyncio
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from quarkmind.cli.common.output import say_if_no_model
from quarkmind.cli.common.screen import notify
from quarkmind.cli.game.ladder import Ladder
from quarkmind.cli.game.review import Reviewer, post_review
from quarkmind.model.errors import InputError, QuarkMindError
from quarkmind.model.game.wording import GameLog
from quarkmind.runtime.embedded.lock import HomeInUse
from quarkmind.runtime.settings import Settings
from quarkmind.services.game.players import PAST_GAMES
from quarkmind.services.game.reviews import ReviewRunner, open_review_runner, player_histories
from quarkmind.sinks.discord.review_webhook import ReviewWebhook
from quarkmind.sinks.reports.review.page import ReportFolder
from quarkmind.streams.sources.sc2.replay.file import (
    Recording,
    ReplayHeader,
    read_header,
    read_recording,
)
from quarkmind.streams.sources.sc2.replay.folder import FolderWatch, appearances
from quarkmind.streams.sources.sc2.replay.frames import game_id
from quarkmind.streams.sources.sc2.replay.hindsight import look_back

POLL_SECONDS = 1.0
CATCH_UP_SECONDS = 12 * 3600
"""Replays this recent are reviewed at the start, unless they have been already."""
PATIENCE = 10
"""Polls for which a file that cannot be read is taken to be still on its way."""

_SAMPLE = 30  # of the newest replays, to tell whose they are


class Watcher:
    """Holds the home only while it works, so that other commands can use it between games."""

    def __init__(
        self,
        folder: Path,
        settings: Settings,
        reviewer: Reviewer,
        reports: Path | None = None,
        webhook: ReviewWebhook | None = None,
        ladder: Ladder | None = None,
    ) -> None:
        if not folder.is_dir():
            raise InputError(folder, "there is no such folder")
        self._folder = folder
        self._settings = settings
        self._reviewer = reviewer
        self._reports = ReportFolder(reports) if reports else None
        self._webhook = webhook
        self._ladder = ladder
        if ladder:
            reviewer.printer.also.append(ladder.gather)
        self._files = FolderWatch(folder, since=time.time() - CATCH_UP_SECONDS)
        self._waiting: Counter[Path] = Counter()
        self._told_busy = False

    def run(self) -> None:
        with (
            suppress(HomeInUse),
            open_review_runner(self._settings, self._reviewer.printer) as runner,
        ):
            # A bad store or model is reported now, and not after the first game.
            runner.rows(PAST_GAMES, "")
            if self._reports:
                notify(f"Index: {self._reports.write_index(player_histories(runner))}")
            if runner.replay:  # workers have a model of their own
                say_if_no_model(self._settings)
        if ladder := self._ladder:
            ladder.recall_accounts()
            ladder.accounts.add_owners(_headers(self._files.newest(_SAMPLE)))
            ladder.choose_builds()
        games = f", and {ladder.url} for games" if ladder else ""
        notify(f"Watching {self._folder} for new replays{games}. Press Ctrl-C to stop.")
        # Reviews run between turns of the event loop, so the two never contend for the home.
        with suppress(KeyboardInterrupt), asyncio.Runner() as loop:
            beside = {loop.get_loop().create_task(ladder.run() if ladder else _nothing())}
            while True:
                for ended in loop.run(asyncio.wait(beside, timeout=POLL_SECONDS))[0]:
                    ended.result()
                self.poll()

    def poll(self) -> None:
        for path in self._files.settled():
            self._waiting[path] = 0
        if not (ready := self._readable()):
            return
        self._reviewer.played = appearances(_headers(self._files.newest(_SAMPLE)).values())
        try:
            for path in ready:
                self._review(path)
                del self._waiting[path]
            self._told_busy = False
        except HomeInUse as error:
            if not self._told_busy:
                notify(f"Waiting for {error}", "yellow")
            self._told_busy = True

    def _readable(self) -> list[Path]:
        """In the order that they were played."""
        began = {}
        for path in list(self._waiting):
            try:
                began[path] = read_header(path).began
            except InputError as error:
                self._waiting[path] += 1
                if self._waiting[path] >= PATIENCE:
                    del self._waiting[path]
                    notify(f"Skipped {error}", "red")
        return sorted(began, key=began.__getitem__)

    def _review(self, path: Path) -> None:
        with open_review_runner(self._settings, self._reviewer.printer) as runner:
            try:
                recording = read_recording(path)
                player = self._reviewer.pick(runner, path, recording)
                history = runner.rows(PAST_GAMES, player.handle)
                if game_id(recording, player) in {row.name for row in history}:
                    return
                log = self._reviewer.review(runner, path, recording, player)
            except QuarkMindError as error:
                notify(f"Skipped {error}", "red")
                return
            self._write_pages(runner, recording, log)
        if self._ladder:
            self._ladder.accounts.add(player)
            self._ladder.show_reports()
        if self._webhook:
            post_review(self._webhook, log)

    def _write_pages(self, runner: ReviewRunner, recording: Recording, log: GameLog) -> None:
        if not (self._reports and log.review):
            return
        try:
            page = self._reports.write_review(log, look_back(recording, log.review))
            self._reports.write_index(player_histories(runner))
            notify(f"Report: {page}")
        except QuarkMindError as error:
            notify(str(error), "red")


def _headers(paths: Sequence[Path]) -> dict[Path, ReplayHeader]:
    headers = {}
    for path in paths:
        with suppress(InputError):
            headers[path] = read_header(path)
    return headers


async def _nothing() -> None:
    await asyncio.Event().wait()
