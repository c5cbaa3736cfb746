"""Reading a character's state from outside its processors."""

from typing import NamedTuple, TypeVar, cast

from quarkmind.model.chat.decisions import Need
from quarkmind.model.chat.events import HISTORY
from quarkmind.model.chat.tables import Channel, Membership, Needs
from quarkmind.model.durable import Time
from quarkmind.model.errors import InputError
from quarkmind.model.mind.growth import Personality, Profile, SignalWindow, Weights
from quarkmind.model.mind.memory import Memory, MemoryProgress, Person
from quarkmind.model.record import DAY
from quarkmind.model.spend import SPEND_TABLE, Spend
from quarkmind.model.table import AnyRow
from quarkmind.operators.chat.needs import levels_at
from quarkmind.operators.mind import profile as arithmetic
from quarkmind.runtime.views import SearchView
from quarkmind.services.backend.protocol import Backend
from quarkmind.wall_clock import today

Row = TypeVar("Row", bound=AnyRow)
_MOST_LISTED, _INSIGHTS = 8, 5


class Standing(NamedTuple):
    """A character in one server, at that server's present."""

    member: Membership
    at: int
    needs: Needs
    levels: dict[Need, float]
    personality: Personality
    profile: Profile
    weights: Weights
    signals: Weights
    memories: int
    insights: list[Memory]
    """Its latest, the newest first."""


async def row(backend: Backend, kind: type[Row], table: str, key: str, name: str) -> Row | None:
    payload = await backend.get_row(table, key, name)
    return cast(Row, kind.from_json(payload)) if payload else None


async def members(backend: Backend, key: str | None = None) -> list[Membership]:
    return [Membership.from_json(r.payload or b"") async for r in backend.rows("chat.seats", key)]


async def is_dm(backend: Backend, key: str) -> bool:
    channel = await row(backend, Channel, "chat.channels", key, key.removeprefix(HISTORY))
    return channel is not None and channel.place.kind == "dm"


async def seats(backend: Backend, character: str | None, server: str | None) -> list[Membership]:
    """The seats that match these flags. Raises `InputError` if there is none."""
    every = await members(backend)
    if not every:
        raise InputError("the store", "it holds no character yet; replay with --home, or run up")
    found = [
        member
        for member in every
        if (character or member.key).casefold()
        in (member.key.casefold(), member.character.name.casefold())
        and server in (None, member.server, member.server.removeprefix(HISTORY))
    ]
    if not found:
        raise InputError("--character and --server", f"nothing matches. {_choices(every)}")
    return [member for member in found if member.server == server] or found


async def one_member(backend: Backend, character: str | None, server: str | None) -> Membership:
    found = await seats(backend, character, server)
    if len(found) > 1:
        raise InputError("--character and --server", f"choose one. {_choices(found)}")
    return found[0]


def _choices(found: list[Membership]) -> str:
    listed = "; ".join(f"--character {s.key} --server {s.server}" for s in found[:_MOST_LISTED])
    return f"The store has: {listed}{'; and more' * (len(found) > _MOST_LISTED)}"


async def standing(backend: Backend, key: str, character: str, now: int) -> Standing | None:
    member = await row(backend, Membership, "chat.seats", key, character)
    needs = await row(backend, Needs, "chat.needs", key, character)
    clock = await row(backend, Time, "chat.clock", key, "clock")
    if not (member and needs and clock):
        return None
    at = now if member.live else clock.now
    personality = await row(backend, Personality, "mind.dispositions", key, character)
    window = await row(backend, SignalWindow, "mind.signals", key, character)
    progress = await row(backend, MemoryProgress, "mind.shelves", key, character)
    profile = arithmetic.base_profile(member.character.disposition, personality)
    signals = arithmetic.window_counts(arithmetic.current_days(window, at // DAY))
    numbers = [number for number, _ in progress.insights[::-1][:_INSIGHTS]] if progress else []
    insights = [
        await row(backend, Memory, "mind.memories", key, f"{character}/{n}") for n in numbers
    ]
    return Standing(
        member,
        at,
        needs,
        levels_at(needs, member.character.needs, at),
        personality or Personality(),
        profile,
        arithmetic.effective_weights(profile, signals),
        signals,
        progress.count if progress else 0,
        list(filter(None, insights)),
    )


async def memories(backend: Backend, key: str, character: str) -> SearchView:
    """A copy of one character's memories, searchable as the mind searches them."""
    table = "mind.memories"
    rows = [r async for r in backend.rows(table, key) if r.name.rpartition("/")[0] == character]
    return SearchView.over(table, Memory, {r.name: r.payload for r in rows if r.payload})


async def people(backend: Backend, key: str) -> dict[str, Person]:
    rows = backend.rows("mind.core.people", key)
    return {row.name: Person.from_json(row.payload or b"") async for row in rows}


async def spent_today(backend: Backend, account: str) -> Spend:
    return await row(backend, Spend, SPEND_TABLE, account, today()) or Spend()
