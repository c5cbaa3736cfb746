"""What each page of the console shows."""

from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from contextlib import aclosing, suppress
from typing import Any, NamedTuple, TypeAlias

from pydantic import ValidationError

from quarkmind.model.chat.tables import Membership
from quarkmind.model.game.review import Briefing
from quarkmind.model.game.trust import Trust
from quarkmind.model.reading import END, Entry, Position, Span
from quarkmind.model.spend import TOTAL
from quarkmind.operators.game.coach.trust import LATEST
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.game.selection import COACHING
from quarkmind.runtime.topology import TOPICS, choose, wiring
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat import lookups
from quarkmind.services.chat.explain import explain, message_id
from quarkmind.services.operate.conditions import parse_condition
from quarkmind.services.operate.entries import decode, summarise
from quarkmind.wall_clock import wall_clock

Query: TypeAlias = Mapping[str, str]
Content: TypeAlias = dict[str, object]

SEARCHED, SHOWN, MOST_CARDS = 2000, 50, 24


class Tapped(NamedTuple):
    entry: Entry
    value: Any
    summary: str


async def flow(backend: Backend, _: Query) -> Content:
    lag: Counter[str] = Counter()
    for row in await backend.lag():
        lag[max((name for name in TOPICS if row.topic.endswith(name)), key=len)] += row.lag
    return {"wiring": list(wiring()), "lag": lag}


async def tap(backend: Backend, query: Query) -> Content:
    topic = choose(query.get("topic") or "chat.attention", TOPICS, "topic")
    conditions = [
        parse_condition(text.strip()) for text in query.get("where", "").split(",") if text.strip()
    ]
    found: deque[Tapped] = deque(maxlen=SHOWN)
    for entry in await _latest(backend, topic, SEARCHED, query.get("key") or None):
        value = decode(entry.payload)
        if all(holds(value) for holds in conditions):
            found.appendleft(Tapped(entry, value, ""))
    records = [one._replace(summary=summarise(_without_sources(one.value))) for one in found]
    return {"topics": sorted(TOPICS), "topic": topic, "records": records, "searched": SEARCHED}


async def path(backend: Backend, query: Query) -> Content:
    message = message_id(query.get("message", ""))
    heard = await _parsed(backend, "chat.attention", SEARCHED)
    return {
        "message": message,
        "steps": await explain(backend, message) if message else [],
        "recent": [one for one in reversed(heard) if one.attention == "direct"][:10],
    }


async def characters(backend: Backend, query: Query) -> Content:
    cards = []
    async with aclosing(backend.rows("chat.seats", query.get("key") or None)) as rows:
        async for row in rows:
            member = Membership.model_validate_json(row.payload or b"")
            if standing := await lookups.standing(backend, row.key, member.key, wall_clock()):
                cards.append((standing, await lookups.spent_today(backend, member.key)))
            if len(cards) == MOST_CARDS:
                break
    return {"cards": cards, "most": MOST_CARDS, "total": await lookups.spent_today(backend, TOTAL)}


async def games(backend: Backend, query: Query) -> Content:
    key, now = query.get("key") or None, wall_clock()
    players = []
    async with aclosing(backend.rows("game.briefings", key)) as rows:
        async for row in rows:
            if row.name == LATEST:
                trust = {
                    coach: await lookups.row(
                        backend, Trust, "game.trust", row.key, COACHING.row(coach)
                    )
                    for coach in PLAYBOOK.coaches
                }
                merit = {c: (one or Trust()).on(COACHING.merit, now) for c, one in trust.items()}
                players.append((Briefing.model_validate_json(row.payload or b""), merit))
            if len(players) == MOST_CARDS:
                break
    advice = defaultdict(list)
    for piece in await _parsed(backend, "sc2.advice", 200, key):
        advice[piece.game].append(piece)
    outcomes = {one.advice: one.outcome for one in await _parsed(backend, "sc2.outcomes", 400, key)}
    latest = sorted(advice.items(), key=lambda game: -game[1][-1].at)[:4]
    return {"players": players, "games": latest, "outcomes": outcomes}


async def dead(backend: Backend, _: Query) -> Content:
    return {"letters": (await _parsed(backend, "dead.letters", SHOWN))[::-1][:SHOWN]}


def _without_sources(value: Any) -> Any:
    """They are long, and for erasure and not for reading."""
    return value | {"sources": None} if isinstance(value, dict) else value


async def _latest(backend: Backend, topic: str, count: int, key: str | None = None) -> list[Entry]:
    """The last of each partition, in order of writing."""
    entries = [e async for e in backend.read([topic], Span(Position("last", count), END), key=key)]
    return sorted(entries, key=lambda entry: entry.written)


async def _parsed(backend: Backend, topic: str, count: int, key: str | None = None) -> list[Any]:
    records = []
    for entry in await _latest(backend, topic, count, key):
        with suppress(ValidationError):
            records.append(TOPICS[topic].parse(entry.payload))
    return records
