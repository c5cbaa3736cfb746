"""The ladder side of `coach watch`: briefings, prompts and how they went, on screen and aloud."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from quarkmind.cli.common.screen import Screen, notify, print_json
from quarkmind.model.errors import InputError
from quarkmind.model.game.catalog import Race
from quarkmind.model.game.clock import game_time, loops
from quarkmind.model.game.frame import CoachName, Player
from quarkmind.model.game.ladder import (
    BriefingLine,
    ChosenBuild,
    Entrant,
    MatchBriefing,
    Prompt,
    PromptReport,
)
from quarkmind.model.topic import Envelope
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.runtime.supervision import run_together
from quarkmind.services.backend.opening import read_rows
from quarkmind.services.game.companion import Companion
from quarkmind.services.game.players import LATEST_BRIEFINGS
from quarkmind.sinks.voice import Voice
from quarkmind.streams.sources.sc2.ladder.client_api import client_url
from quarkmind.streams.sources.sc2.ladder.matches import Wishes
from quarkmind.streams.sources.sc2.replay.file import Recording, ReplayHeader, read_recording
from quarkmind.streams.sources.sc2.replay.folder import appearances, guess_owner
from quarkmind.streams.sources.sc2.replay.frames import find_player, game_id, setup_for
from quarkmind.streams.sources.sc2.replay.sides import build_order

_TOO_LATE_TO_SPEAK = loops(30)  # a briefing would talk over the game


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


class Ladder:
    """Refuses a bad address, voice or replay file as it is made."""

    def __init__(
        self,
        settings: DeploymentSettings,
        address: str,
        *,
        as_json: bool = False,
        player: str | None = None,
        coach: CoachName | None = None,
        drills: bool = False,
        builds: Sequence[Path] = (),
        voice: Path | None = None,
    ) -> None:
        self.accounts = Accounts(player)
        self.url = client_url(address)
        self._settings, self._as_json, self._player = settings, as_json, player
        self._wishes = Wishes(coach, drills)
        self._recordings = {path: read_recording(path) for path in builds}
        self._voice = Voice(voice) if voice else None
        self._screen = Screen()
        self._reports: list[PromptReport] = []

    def recall_accounts(self) -> None:
        """Those that have been reviewed before."""
        if self._settings.redis or not self._settings.deployed:
            known = [row.value for row in read_rows(self._settings, LATEST_BRIEFINGS)]
            for briefing in sorted(known, key=lambda briefing: briefing.at):
                if not briefing.setup.practice and briefing.setup.player.human:
                    self.accounts.add(briefing.setup.player)

    def choose_builds(self) -> None:
        """Call it once the accounts are known: they tell whose side of each replay is meant."""
        builds = tuple(self._build(*pair) for pair in self._recordings.items())
        self._wishes, self._recordings = self._wishes._replace(builds=builds), {}

    async def run(self) -> None:
        companion = Companion(
            self._settings, self.url, self.accounts.identify, self._wishes, self._show, _warn
        )
        await run_together(companion.run(), *([self._voice.run()] if self._voice else []))

    def gather(self, envelopes: Sequence[Envelope]) -> None:
        """Listens to a review."""
        self._reports += [e.value for e in envelopes if isinstance(e.value, PromptReport)]

    def show_reports(self) -> None:
        reports, self._reports = self._reports, []
        for report in () if self._as_json else reports:
            self._print("The prompts that you heard", report.lines)

    def _build(self, path: Path, recording: Recording) -> ChosenBuild:
        header, wanted = recording.header, self._player
        if wanted is None:
            wanted, _ = guess_owner(path, header, appearances([header]), self.accounts.handles)
        if wanted is None:
            names = " or ".join(header.accounts.values())
            raise InputError(path, f"whose build is meant, {names}? Give --player")
        player = find_player(path, recording.players, wanted)
        setup = setup_for(recording, player)
        self.accounts.add(player)
        notify(f"Prompts for {player.name}'s {setup.matchup} build from {path.name}.")
        return ChosenBuild(
            game=game_id(recording, player),
            title=path.stem,
            race=player.race,
            against=setup.opponents[0].race if setup.one_on_one else None,
            steps=build_order(recording, player),
        )

    def _show(self, envelope: Envelope) -> None:
        record = envelope.value
        assert isinstance(record, MatchBriefing | Prompt)
        if self._as_json:
            print_json([envelope])
        elif isinstance(record, MatchBriefing):
            self._print(record.title, record.lines)
        else:
            style = "bold" if record.kind == "build" else "cyan"
            self._screen.line((f"  {game_time(record.loop):>5}  ", "dim"), (record.text, style))
            self._screen.flush()
        if self._voice and (isinstance(record, Prompt) or record.loop < _TOO_LATE_TO_SPEAK):
            # A build's call is of no use late, so it cuts off whatever is being said.
            urgent = isinstance(record, Prompt) and record.kind == "build"
            self._voice.say(record.text, urgent)

    def _print(self, title: str, lines: Sequence[BriefingLine]) -> None:
        self._screen.heading(title)
        width = max((len(line.label) for line in lines), default=0)
        for line in lines:
            self._screen.line((f"  {line.label:<{width}}  ", "dim"), line.text)
        self._screen.flush()


def _warn(message: str) -> None:
    notify(message, "yellow")
