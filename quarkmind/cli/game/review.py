"""Reviews one replay file, and shows the result."""

import gc
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from quarkmind.cli.common.output import Printer
from quarkmind.cli.common.screen import notify
from quarkmind.cli.game.summary import Summary
from quarkmind.cli.game.timeline import Gatherer, print_review
from quarkmind.model.errors import InputError, QuarkMindError
from quarkmind.model.game.frame import CoachName, Player
from quarkmind.model.game.hindsight import Reference
from quarkmind.model.game.topics import FRAMES
from quarkmind.model.game.wording import GameLog
from quarkmind.model.record import Event
from quarkmind.model.topic import Envelope
from quarkmind.services.game.players import PAST_GAMES
from quarkmind.services.game.reviews import ReviewRunner
from quarkmind.streams.sources.sc2.replay.file import Recording, ReplayHeader
from quarkmind.streams.sources.sc2.replay.folder import guess_owner
from quarkmind.streams.sources.sc2.replay.frames import envelopes, find_player
from quarkmind.streams.sources.sc2.replay.prepared import Prepared, prepare
from quarkmind.streams.sources.sc2.replay.reference import Mismatch, ReferenceGame
from quarkmind.wall_clock import wall_clock

if TYPE_CHECKING:  # its HTTP client is slow to import
    from quarkmind.sinks.discord.review_webhook import ReviewWebhook


class ReviewPrinter(Printer):
    """Gathers each game's records even when they are printed as JSON, for a report or a post."""

    def __init__(self, as_json: bool) -> None:
        super().__init__(as_json)
        self.gatherer = Gatherer()

    def __call__(self, envelopes: Sequence[Envelope]) -> None:
        super().__call__(envelopes)
        for envelope in envelopes:
            self.gatherer.show(envelope)


@dataclass
class Reviewer:
    printer: ReviewPrinter
    wanted: str | None
    coach: CoachName | None
    narrated: bool = False
    against: ReferenceGame | None = None
    summary: Summary | None = None
    """With one, each game gets a line in place of its review."""
    played: Counter[str] = field(default_factory=Counter)
    """How many of the replays at hand each account is in."""
    alone: bool = False
    """There is only one game to review."""
    _announced: set[str] = field(default_factory=set)

    def preparation(
        self, runner: ReviewRunner, path: Path, header: ReplayHeader
    ) -> Callable[[], Prepared | InputError]:
        """The work that comes before a review, for the player whom `pick` would take now."""
        expected = self.wanted or guess_owner(path, header, self.played, _regulars(runner))[0]
        return partial(prepare, path, expected, self.coach, _date(runner), self.narrated)

    def pick(self, runner: ReviewRunner, path: Path, recording: Recording) -> Player:
        if self.wanted is not None:
            return find_player(path, recording.players, self.wanted)
        handle, why = guess_owner(path, recording.header, self.played, _regulars(runner))
        player = find_player(path, recording.players, handle)
        if player.handle not in self._announced:
            self._announced.add(player.handle)
            notify(f"Reviewing {player.name}, {why}. For someone else, give --player.")
        return player

    def review(
        self,
        runner: ReviewRunner,
        path: Path,
        recording: Recording,
        player: Player,
        report: Callable[[float], None] = lambda _: None,
        made: Sequence[Event] | None = None,
    ) -> GameLog:
        """Coach one game and show it. `report` is told the share that is done.

        `made` are its frames, if they were made beforehand.
        """

        def watched(frames: Iterator[Envelope]) -> Iterator[Envelope]:
            for count, envelope in enumerate(frames):
                if count % 50 == 0:
                    report((envelope.value.at - recording.began) / recording.duration)
                yield envelope

        reference = self._reference(path, recording, player)
        if made and not reference:
            frames: Iterator[Envelope] = (Envelope(FRAMES, player.handle, one) for one in made)
        else:
            frames = envelopes(
                recording, player, self.coach, _date(runner), self.narrated, reference
            )
        runner.run(watched(frames))
        gc.collect(1)  # the collector is set to run rarely, and each file leaves a few cycles
        log = self.printer.gatherer.log
        if log is None or log.review is None:
            raise InputError(path, "the coach could not follow this game to its end")
        for notice in log.notices:
            notify(f"{path.name}: {notice.text}", "yellow")
        if self.summary:
            self.summary.add(log.review, path.name)
        elif not self.printer.as_json:
            print_review(self.printer.screen, log)
        return log

    def _reference(self, path: Path, recording: Recording, player: Player) -> Reference | None:
        try:
            return self.against.for_game(recording, player) if self.against else None
        except Mismatch as error:
            if self.alone:
                raise
            notify(f"{path.name} is not held to {error}", "yellow")
            return None


def _date(runner: ReviewRunner) -> int | None:
    """Drills that are not kept can never be checked, so they need none."""
    return wall_clock() if runner.keeps else None


def _regulars(runner: ReviewRunner) -> Iterator[str]:
    """Those reviewed most come first. The store is read only if they are asked for."""
    known = Counter(row.key for row in runner.rows(PAST_GAMES))
    yield from (handle for handle, _ in known.most_common())


def post_review(webhook: "ReviewWebhook", log: GameLog) -> None:
    """A post that fails is reported, and the reviews go on."""
    try:
        webhook.post(log)
    except QuarkMindError as error:
        notify(f"The review was not posted. {error}.", "red")
