"""`quarkmind coach drills` and `coach trust`: what a store holds about each player."""

import json
import sys
from collections import defaultdict
from collections.abc import Mapping
from random import Random
from statistics import quantiles
from typing import TypeVar

from quarkmind.cli.common.output import plural
from quarkmind.cli.common.record_lines import print_json
from quarkmind.cli.common.screen import Part, Screen, notify
from quarkmind.cli.game.timeline import print_drills
from quarkmind.model.errors import InputError
from quarkmind.model.game import wording
from quarkmind.model.game.review import Briefing, DrillSheet
from quarkmind.model.game.topics import DRILLS
from quarkmind.model.game.trust import Evidence, Trust
from quarkmind.model.record import Record
from quarkmind.model.topic import Envelope
from quarkmind.operators.game.coach.trust import LATEST
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.game.selection import COACHING
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.services.backend.protocol import Backend, with_backend
from quarkmind.wall_clock import wall_clock

Row = TypeVar("Row", bound=Record)
_BAR = 20


def show_drills(store: DeploymentSettings, wanted: str | None, as_json: bool) -> None:
    screen, sheets = Screen(), stored_rows(store, "drills", DrillSheet)
    for handle, briefing in players_on_record(store, wanted).items():
        for race, sheet in sheets[handle].items():
            if as_json:
                print_json(Envelope(DRILLS, handle, drill) for drill in sheet.drills)
            else:
                title = f"Drills for {briefing.setup.player.name}'s next {race} game"
                print_drills(screen, title, sheet.drills)
    screen.flush()


def show_trust(store: DeploymentSettings, wanted: str | None, as_json: bool) -> None:
    screen, tables = Screen(), stored_rows(store, "trust", Trust)
    for handle, briefing in players_on_record(store, wanted).items():
        # Practice has a calendar of its own.
        now = briefing.at if briefing.setup.practice else wall_clock()
        records = {c: tables[handle].get(COACHING.row(c)) or Trust() for c in PLAYBOOK.coaches}
        if as_json:
            for coach, trust in records.items():
                reason = briefing.reason if coach == briefing.coach else None
                value = {"coach": coach, **_standing(trust, now), "picked_because": reason}
                line = {"topic": "game.trust", "key": handle, "timestamp": now, "value": value}
                sys.stdout.write(json.dumps(line) + "\n")
            continue
        title = f"{briefing.setup.player.name}'s coaches"
        screen.heading(title, "how often each changed what you did, with a 90% range")
        for coach, trust in records.items():
            screen.line((f"  {coach.title():<11}", "bold"), *_record(trust, now))
        screen.line()
        picked = f"{briefing.coach.title()} coached the game of {wording.day(briefing.at)}"
        screen.line("  ", f"{picked}: {briefing.reason}.")
        screen.line("  ", ("Only what you heard counts: drills, prompts and live advice.", "dim"))
    screen.flush()


def _standing(trust: Trust, now: int) -> dict[str, object]:
    merit, speed = trust.on(COACHING.merit, now), trust.on("response-latency", now)
    low, high = _range(merit)
    return {
        "trust": round(merit.mean, 3),
        "low": round(low, 3),
        "high": round(high, 3),
        "observations": round(merit.observations, 1),
        "on_time": round(speed.mean, 3) if speed.observations else None,
        "under_floors": COACHING.floors_missed(trust, now),
    }


def _record(trust: Trust, now: int) -> list[Part]:
    merit, speed = trust.on(COACHING.merit, now), trust.on("response-latency", now)
    low, high, mean = (min(int(x * _BAR), _BAR - 1) for x in (*_range(merit), merit.mean))
    bar = "".join("●" if n == mean else "━" if low <= n <= high else "·" for n in range(_BAR))
    notes = [plural(round(merit.observations), "observation")]
    notes += [f"{speed.mean:.0%} on time"] if speed.observations else []
    notes += [f"under the {floor} floor" for floor in COACHING.floors_missed(trust, now)]
    figures = " {:.2f} ({:.2f}–{:.2f})  ".format(merit.mean, *_range(merit))
    return [(bar, "cyan"), figures, (", ".join(notes), "dim")]


def _range(evidence: Evidence) -> tuple[float, float]:
    def cuts(alpha: float, beta: float) -> list[float]:
        random = Random(0)
        return quantiles((random.betavariate(alpha, beta) for _ in range(4000)), n=20)

    # A few misses take alpha to its floor, where the distribution is surer than they warrant.
    alpha, beta = evidence.shape
    return cuts(alpha, beta)[0], cuts(max(alpha, 1), beta)[-1]


def players_on_record(store: DeploymentSettings, wanted: str | None) -> Mapping[str, Briefing]:
    """The latest briefing of each account."""
    latest = {key: rows[LATEST] for key, rows in stored_rows(store, "briefings", Briefing).items()}
    if not latest:
        where = "this deployment" if store.deployed else store.lasting_home
        notify(f"No games are on record in {where}. Use `coach watch`, or `coach replay --home`.")
    if wanted is None or not latest:
        return latest
    names = {key: briefing.setup.player.name for key, briefing in latest.items()}
    found = [key for key in latest if wanted == key or wanted.casefold() == names[key].casefold()]
    if not found:
        raise InputError(wanted, f"no such player. On record: {', '.join(names.values())}")
    return {key: latest[key] for key in found}


def stored_rows(
    store: DeploymentSettings, table: str, row_type: type[Row]
) -> defaultdict[str, dict[str, Row]]:
    rows: defaultdict[str, dict[str, Row]] = defaultdict(dict)

    async def read(backend: Backend) -> None:
        async for row in backend.rows(f"game.{table}"):
            rows[row.key][row.name] = row_type.model_validate_json(row.payload or b"")

    if not store.holds_nothing:
        with_backend(store, read)
    return rows
