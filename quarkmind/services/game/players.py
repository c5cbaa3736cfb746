"""What a store holds about each player, for `coach trust`, `coach drills` and their page."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import aclosing, suppress
from functools import lru_cache
from random import Random
from statistics import quantiles
from typing import NamedTuple

from pydantic import ValidationError

from quarkmind.model.errors import InputError
from quarkmind.model.game.advice import Advice, Outcome
from quarkmind.model.game.review import Briefing
from quarkmind.model.game.topics import ADVICE, OUTCOMES
from quarkmind.model.wording import plural
from quarkmind.operators.game.coach.tables import CoachTables
from quarkmind.operators.game.coach.trust import LATEST
from quarkmind.operators.game.lifecycle import Games
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.game.review.tables import DrillSheet, ReviewTables
from quarkmind.operators.game.selection import COACHING, Dimension, Trust, TrustTables
from quarkmind.services.backend.protocol import Backend
from quarkmind.streams.game import GAME

LATEST_BRIEFINGS, DRILL_SHEETS = (
    GAME.declared(CoachTables).briefings,
    GAME.declared(ReviewTables).drills,
)
PAST_GAMES = GAME.declared(Games).history
_TOPICS = {topic.name: topic for topic in (ADVICE, OUTCOMES)}


class CoachRecord(NamedTuple):
    coach: str
    trust: float
    low: float
    high: float
    """With `low`, a 90% range."""
    observations: float
    on_time: float | None
    under_floors: list[Dimension]

    @property
    def basis(self) -> str:
        notes = [plural(self.observations, "observation")]
        notes += [] if self.on_time is None else [f"{self.on_time:.0%} on time"]
        return ", ".join(notes + [f"under the {floor} floor" for floor in self.under_floors])


async def latest_briefings(backend: Backend, wanted: str | None) -> Mapping[str, Briefing]:
    """By account. `wanted` is an account or a name. Raises `InputError` if it is unknown."""
    latest = {
        row.key: row.value async for row in backend.rows(LATEST_BRIEFINGS) if row.name == LATEST
    }
    if wanted is None or not latest:
        return latest
    names = {key: briefing.setup.player.name for key, briefing in latest.items()}
    found = [key for key in latest if wanted == key or wanted.casefold() == names[key].casefold()]
    if not found:
        raise InputError(wanted, f"no such player. On record: {', '.join(names.values())}")
    return {key: latest[key] for key in found}


def present_for(briefing: Briefing, now: int) -> int:
    """Practice has a calendar of its own."""
    return briefing.at if briefing.setup.practice else now


async def coach_records(backend: Backend, account: str, at: int) -> list[CoachRecord]:
    rows = {
        row.name: row.value async for row in backend.rows(GAME.declared(TrustTables).trust, account)
    }
    return [
        _record(coach, rows.get(COACHING.row(coach), Trust()), at) for coach in PLAYBOOK.coaches
    ]


async def drill_sheets(backend: Backend, account: str) -> dict[str, DrillSheet]:
    """The open drills, by race."""
    rows = backend.rows(DRILL_SHEETS, account)
    return {row.name: row.value async for row in rows}


def _record(coach: str, trust: Trust, at: int) -> CoachRecord:
    merit, speed = trust.on(COACHING.merit, at), trust.on("response-latency", at)
    alpha, beta = (round(x, 3) for x in merit.shape)
    # A few misses take alpha to its floor, where the distribution is surer than they warrant.
    low, high = _cuts(alpha, beta)[0], _cuts(max(alpha, 1), beta)[-1]
    on_time = speed.mean if speed.observations else None
    floors = COACHING.floors_missed(trust, at)
    return CoachRecord(coach, merit.mean, low, high, merit.observations, on_time, floors)


@lru_cache(maxsize=1024)
def _cuts(alpha: float, beta: float) -> list[float]:
    random = Random(0)
    return quantiles((random.betavariate(alpha, beta) for _ in range(4000)), n=20)


class Commitment(NamedTuple):
    advice: Advice
    outcome: Outcome | None


async def commitments_by_game(backend: Backend, account: str) -> dict[str, list[Commitment]]:
    """Of a game that was reviewed again, only the last review counts."""
    given = defaultdict[str, dict[str, Advice]](dict)
    outcomes: dict[str, Outcome] = {}
    async with aclosing(backend.read(_TOPICS, key=account)) as entries:
        async for entry in entries:
            with suppress(ValidationError):
                match _TOPICS[entry.topic].parse(entry.payload):
                    case Outcome() as outcome:
                        outcomes[outcome.advice] = outcome
                    case Advice() as advice:
                        its = given[advice.game]
                        last = next(reversed(its.values()), None)
                        if last and (advice.loop <= last.loop or advice.coach != last.coach):
                            its.clear()
                        its[advice.id] = advice
    return {
        game: [Commitment(advice, outcomes.get(name)) for name, advice in its.items()]
        for game, its in given.items()
    }
