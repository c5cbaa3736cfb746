"""Reading a character's state from outside its processors."""

from collections.abc import AsyncGenerator, Callable, Collection
from contextlib import aclosing
from typing import NamedTuple

from quarkmind.model.chat.audience import Showable, channels_in
from quarkmind.model.chat.decisions import Need
from quarkmind.model.chat.events import Place
from quarkmind.model.errors import InputError
from quarkmind.model.mind.records import DispositionWeights, Weights
from quarkmind.model.record import DAY
from quarkmind.model.search import SearchTable
from quarkmind.model.spend import SPEND, Spend
from quarkmind.model.table import Keyed, StoredRow, declaration_of
from quarkmind.model.topic import live_key
from quarkmind.operators.chat.audiences import Audiences
from quarkmind.operators.chat.history.lines import Line
from quarkmind.operators.chat.history.tables import History
from quarkmind.operators.chat.membership import Members, Membership
from quarkmind.operators.chat.needs import Needs, NeedTables, levels_at
from quarkmind.operators.chat.notices import NoticeBoard
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.mind.growth import weights as arithmetic
from quarkmind.operators.mind.growth.weights import DispositionState, GrowthTables
from quarkmind.operators.mind.memory.tables import Memories, Memory, Person
from quarkmind.runtime.views import SearchView
from quarkmind.services.backend.protocol import Backend
from quarkmind.streams.chat import CHAT
from quarkmind.streams.mind import MIND
from quarkmind.wall_clock import today

MEMBERS, HISTORY = CHAT.declared(Members).members, CHAT.declared(History)
MEMORY, GROWTH = MIND.declared(Memories), MIND.declared(GrowthTables)
_MOST_LISTED, _INSIGHTS = 8, 5


class Standing(NamedTuple):
    """A character in one server, at that server's present."""

    member: Membership
    at: int
    needs: Needs
    levels: dict[Need, float]
    grown: DispositionState
    profile: DispositionWeights
    weights: Weights
    signals: Weights
    memories: int
    insights: list[Memory]
    """Its latest, the newest first."""


async def members(backend: Backend, key: str | None = None) -> list[Membership]:
    return [r.value async for r in backend.rows(MEMBERS, key)]


async def is_dm(backend: Backend, key: str) -> bool:
    channel = await backend.row(HISTORY.channels, key, live_key(key))
    return channel is not None and channel.place.kind == "dm"


async def memberships(
    backend: Backend, character: str | None, server: str | None
) -> list[Membership]:
    """Those that match these flags. Raises `InputError` if there is none."""
    every = await members(backend)
    if not every:
        raise InputError("the store", "it holds no character yet; replay with --home, or run up")
    found = [
        member
        for member in every
        if (character or member.key).casefold()
        in (member.key.casefold(), member.character.name.casefold())
        and server in (None, member.server, live_key(member.server))
    ]
    if not found:
        raise InputError("--character and --server", f"nothing matches. {_choices(every)}")
    return [member for member in found if member.server == server] or found


async def one_member(backend: Backend, character: str | None, server: str | None) -> Membership:
    found = await memberships(backend, character, server)
    if len(found) > 1:
        raise InputError("--character and --server", f"choose one. {_choices(found)}")
    return found[0]


def _choices(found: list[Membership]) -> str:
    listed = "; ".join(f"--character {s.key} --server {s.server}" for s in found[:_MOST_LISTED])
    return f"The store has: {listed}{'; and more' * (len(found) > _MOST_LISTED)}"


async def standing(backend: Backend, key: str, character: str, now: int) -> Standing | None:
    member = await backend.row(MEMBERS, key, character)
    needs = await backend.row(CHAT.declared(NeedTables).needs, key, character)
    clock = await backend.row(CHAT.declared(Clock).clock, key, "clock")
    if not (member and needs and clock):
        return None
    at = now if member.live else clock.now
    grown = await backend.row(GROWTH.dispositions, key, character)
    window = await backend.row(GROWTH.signals, key, character)
    progress = await backend.row(MEMORY.memory_progress, key, character)
    profile = arithmetic.base_profile(member.character.disposition, grown)
    signals = arithmetic.window_counts(arithmetic.current_days(window, at // DAY))
    numbers = [number for number, _ in progress.insights[::-1][:_INSIGHTS]] if progress else []
    insights = [await backend.row(MEMORY.memories, key, f"{character}/{n}") for n in numbers]
    return Standing(
        member,
        at,
        needs,
        levels_at(needs, member.character.needs, at),
        grown or DispositionState(),
        profile,
        arithmetic.effective_weights(profile, signals),
        signals,
        progress.count if progress else 0,
        list(filter(None, insights)),
    )


async def memories(backend: Backend, key: str, character: str) -> SearchTable[Memory]:
    """A copy of one character's memories, searchable as the mind searches them."""
    table = declaration_of(MEMORY.memories).name
    rows = [r async for r in backend.stored(table, key) if r.name.rpartition("/")[0] == character]
    return SearchView.over(table, Memory, {r.name: r.payload for r in rows})


async def people(backend: Backend, key: str) -> dict[str, Person]:
    rows = backend.rows(MEMORY.people, key)
    return {row.name: row.value async for row in rows}


async def spent_today(backend: Backend, account: str) -> Spend:
    return await backend.row(SPEND, account, today()) or Spend()


async def live_memberships(backend: Backend, character: str) -> list[Membership]:
    """Of servers and DMs alike."""
    rows = backend.rows(MEMBERS, where=lambda row: row.name == character)
    members = [row.value async for row in rows if row.value.live]
    return [member for member in members if member.present or member.kept]


async def with_archived_threads(backend: Backend, key: str, readable: Collection[str]) -> set[str]:
    """A platform lists only active threads. An open one is as readable as its channel."""
    rows = backend.rows(HISTORY.channels, key)
    places = [row.value.place async for row in rows]
    return {*readable, *(p.id for p in places if channels_in(p.scope)[0] in readable)}


async def showable(backend: Backend, member: Membership) -> Showable:
    """What the character may draw on in a channel that is open to all."""
    return (await audiences(backend, member.server)).showable_at(member.character)


async def history_lines(
    backend: Backend, key: str | None, where: Callable[[StoredRow], object] = lambda _: True
) -> AsyncGenerator[Keyed[Line], None]:
    """The lines of the blocks that `where` lets through, each named by its channel."""
    async with aclosing(backend.rows(HISTORY.history, key, where)) as blocks:
        async for its_key, name, block in blocks:
            for line in block.lines:
                yield Keyed(its_key, name.rpartition("/")[0], line)


async def audiences(backend: Backend, key: str) -> Audiences:
    return await backend.copy(CHAT, key, Audiences, without=[HISTORY.history])


async def place(backend: Backend, key: str, given: Place) -> Place:
    """As history has it, or else with its name, if a gateway can see it."""
    if row := await backend.row(HISTORY.channels, key, given.id):
        return row.place
    rows = backend.rows(CHAT.declared(Audiences).audiences, key)
    names = {one.channel: one.name async for row in rows for one in row.value.audiences}
    return given.but(name=names.get(given.id, given.name))


async def held_places(backend: Backend, key: str) -> set[str]:
    places = {row.name async for row in backend.rows(HISTORY.channels, key)}
    async for notice in backend.rows(CHAT.declared(NoticeBoard).notices, key):
        places.add(notice.value.place.id)
    async for memory in backend.rows(MEMORY.memories, key):
        places |= memory.value.places
    return places
