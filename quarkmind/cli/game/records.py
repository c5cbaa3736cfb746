"""`quarkmind coach drills` and `coach trust`: what a store holds about each player."""

import json
import sys
from collections.abc import Mapping

from quarkmind.cli.common.screen import Part, Screen, notify, print_json
from quarkmind.cli.game.timeline import print_drills
from quarkmind.model.game import wording
from quarkmind.model.game.review import Briefing
from quarkmind.model.game.topics import DRILLS
from quarkmind.model.topic import Envelope
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.services.backend.opening import with_backend
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.game import players
from quarkmind.services.game.players import CoachRecord
from quarkmind.wall_clock import wall_clock

_BAR = 20


def show_drills(store: DeploymentSettings, wanted: str | None, as_json: bool) -> None:
    async def show(backend: Backend) -> None:
        for handle, briefing in latest.items():
            for race, sheet in (await players.drill_sheets(backend, handle)).items():
                if as_json:
                    print_json(Envelope(DRILLS, handle, drill) for drill in sheet.drills)
                else:
                    title = f"Drills for {briefing.setup.player.name}'s next {race} game"
                    print_drills(screen, title, sheet.drills)

    screen = Screen()
    if latest := players_on_record(store, wanted):
        with_backend(store, show)
    screen.flush()


def show_trust(store: DeploymentSettings, wanted: str | None, as_json: bool) -> None:
    async def show(backend: Backend) -> None:
        for handle, briefing in latest.items():
            now = players.present_for(briefing, wall_clock())
            records = await players.coach_records(backend, handle, now)
            if not as_json:
                _print_trust(screen, briefing, records)
                continue
            for record in records:
                reason = briefing.reason if record.coach == briefing.coach else None
                value = _rounded(record) | {"picked_because": reason}
                line = {"topic": "game.trust", "key": handle, "timestamp": now, "value": value}
                sys.stdout.write(json.dumps(line) + "\n")

    screen = Screen()
    if latest := players_on_record(store, wanted):
        with_backend(store, show)
    screen.flush()


def _rounded(record: CoachRecord) -> dict[str, object]:
    return {
        name: round(value, 1 if name == "observations" else 3) if type(value) is float else value
        for name, value in record._asdict().items()
    }


def _print_trust(screen: Screen, briefing: Briefing, records: list[CoachRecord]) -> None:
    title = f"{briefing.setup.player.name}'s coaches"
    screen.heading(title, "how often each changed what you did, with a 90% range")
    for record in records:
        screen.line((f"  {record.coach.title():<11}", "bold"), *_drawn(record))
    screen.line()
    picked = f"{briefing.coach.title()} coached the game of {wording.day(briefing.at)}"
    screen.line("  ", f"{picked}: {briefing.reason}.")
    screen.line("  ", ("Only what you heard counts: drills, prompts and live advice.", "dim"))


def _drawn(record: CoachRecord) -> list[Part]:
    mean, low, high = (
        min(int(x * _BAR), _BAR - 1) for x in (record.trust, record.low, record.high)
    )
    bar = "".join("●" if n == mean else "━" if low <= n <= high else "·" for n in range(_BAR))
    figures = f" {record.trust:.2f} ({record.low:.2f}–{record.high:.2f})  "
    return [(bar, "cyan"), figures, (record.basis, "dim")]


def players_on_record(store: DeploymentSettings, wanted: str | None) -> Mapping[str, Briefing]:
    """The latest briefing of each account."""
    latest: Mapping[str, Briefing] = {}
    if not store.holds_nothing:
        latest = with_backend(store, lambda backend: players.latest_briefings(backend, wanted))
    if not latest:
        where = "this deployment" if store.deployed else store.lasting_home
        notify(f"No games are on record in {where}. Use `coach watch`, or `coach replay --home`.")
    return latest
