"""Finds people's messages by author, words or id, as they stand after edits and erasures."""

from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from pydantic import ValidationError

from quarkmind.model.chat.decisions import Refusal
from quarkmind.model.chat.events import Join, Message, Place
from quarkmind.model.chat.topics import EVENTS, REFUSALS
from quarkmind.model.provenance import Edit, Erase, Expired, Source
from quarkmind.model.record import DAY, HOUR, Event
from quarkmind.model.retraction import WITHHELD, Retracted
from quarkmind.model.topic import START, Entry, Position, Span
from quarkmind.operators.chat.history.lines import Line
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat import lookups
from quarkmind.services.chat.retractions import add_forgotten_people
from quarkmind.wall_clock import wall_clock

_TOPICS = {topic.name: topic for topic in (EVENTS, REFUSALS)}
_AMENDMENTS = (b'"edit"', b'"erase"', b'"expired"', b'"join"')
_AROUND_A_WORD = "\"'“”„‘«»`<>()[]@,.?!…"
_SPARE = 1000  # matches kept beyond those asked for, since some prove to be erased


@dataclass(frozen=True)
class Said:
    key: str
    id: str
    at: int
    place: Place
    author: str
    name: str
    text: str | None
    """None if it is not known, or may not be shown."""
    reply_to: str | None = None
    entry: Entry | None = None
    """Its record, unless only history has it."""
    own: str | None = None
    """The character that posted it."""
    erased: bool = False
    server: str = ""
    """Its name, if that is known."""

    @property
    def where(self) -> str:
        return "a DM" if self.place.kind == "dm" else f"#{self.place.name or self.place.id}"


class Wanted(NamedTuple):
    """All that is given must hold. Case does not count, nor do marks around a word."""

    words: str = ""
    """Each is part of the text or of the author's name. One alone may be an id."""
    person: str = ""
    """An id, or part of a name."""
    ids: Collection[str] = ()

    def matches(self, said: Said) -> bool:
        if self.ids:
            return said.id in self.ids
        name, person = _folded(said.name), self._person
        if person != said.author.casefold() and person not in name:
            return False
        whole = _folded(f"{name}\n{said.text or ''}")
        by_id = self.words.strip(f" {_AROUND_A_WORD}") in (said.id, said.author or None)
        return by_id or all(word in whole for word in self._words)

    def may_match(self, payload: bytes) -> bool:
        """Spares parsing most records. JSON may spell a character with an escape."""
        if self.ids:
            return b"\\u" in payload or any(
                one.encode(errors="replace") in payload for one in self.ids
            )
        text = _folded(payload.decode(errors="replace"))
        return "\\" in text or all(part in text for part in (self._person, *self._words))

    @property
    def _words(self) -> list[str]:
        typed = _folded(self.words).split()
        return [bare for word in typed if (bare := word.strip(_AROUND_A_WORD))] or typed

    @property
    def _person(self) -> str:
        return _folded(self.person).strip(f" {_AROUND_A_WORD}")


def _folded(text: str) -> str:
    """Phones type curled apostrophes."""
    return text.casefold().replace("’", "'")


async def search(backend: Backend, wanted: Wanted, key: str | None, limit: int) -> list[Said]:
    """The newest first. It leaves out what is erased, and the characters' own posts, which can
    retell that. It reads further back only while it has too few."""
    now = wall_clock()
    for start in (Position("time", now - HOUR), Position("time", now - DAY), START):
        scan = _Scan(backend, wanted, limit + _SPARE)
        await scan.read_topics(key, start)
        if len(found := await scan.shown()) >= limit:
            return found[:limit]
    await scan.read_history(key)
    return (await scan.shown())[:limit]


async def look_up(backend: Backend, message: str, key: str | None) -> list[Said]:
    """The message with this id, once for each server or rehearsal that has it."""
    scan = _Scan(backend, Wanted(ids=[message]), _SPARE)
    await scan.read_topics(key, START)
    if not scan.found:
        await scan.read_history(key)
    return await scan.settled()


async def lines(
    backend: Backend, key: str | None, wanted: Wanted
) -> AsyncIterator[tuple[Said, Line]]:
    """The matching lines of history, which outlasts the topics in a quiet channel."""
    async with aclosing(
        lookups.history_lines(backend, key, lambda r: wanted.may_match(r.payload))
    ) as rows:
        async for row in rows:
            line = row.value
            place = Place(id=row.name)
            said = Said(
                row.key, line.id, line.at, place, line.author, line.name, line.text,
                line.reply_to, erased=not line.author,
            )  # fmt: skip
            if wanted.matches(said):
                yield said, line


class _Scan:
    def __init__(self, backend: Backend, wanted: Wanted, most: int) -> None:
        self._backend, self._wanted, self._most = backend, wanted, most
        self._gone = Retracted(_TOPICS)
        self.found: dict[tuple[str, str], Said] = {}
        self._edits: dict[tuple[str, str], str] = {}
        self._accounts: dict[tuple[str, str], str] = {}  # characters, by key and user

    async def read_topics(self, key: str | None, start: Position) -> None:
        await self._read(self._wanted, key, start)
        words = Wanted(self._wanted.words)
        edited_to_match = {
            message
            for (its_key, message), text in self._edits.items()
            if words.words
            and (its_key, message) not in self.found
            and words.may_match(text.encode())
        }
        if edited_to_match:
            await self._read(Wanted(ids=edited_to_match), key, start)

    async def read_history(self, key: str | None) -> None:
        async for said, _ in lines(self._backend, key, self._wanted):
            self._keep(said)

    async def shown(self) -> list[Said]:
        return [
            x for x in await self.settled() if not (x.erased or x.own) and self._wanted.matches(x)
        ]

    async def settled(self) -> list[Said]:
        """The newest first."""
        servers = dict[str, str]()
        for key in {key for key, _ in self.found}:
            members = await lookups.members(self._backend, key)
            self._accounts |= {(key, member.user): member.key for member in members}
            servers[key] = max((member.server_name for member in members), default="")
        await add_forgotten_people(self._backend, gone := self._gone)
        places: dict[tuple[str, str], Place] = {}
        settled = []
        for name, said in self.found.items():
            if (where := (said.key, said.place.id)) not in places:
                places[where] = await lookups.place(self._backend, said.key, said.place)
            text = self._edits.get(name, said.text)
            said = replace(said, place=places[where], text=text, server=servers.get(said.key, ""))
            erased = gone.is_erased(Source(said.id, said.author, said.at))
            if gone.is_lost(said.place):  # a thread's name is its opener's words
                said = replace(said, place=Place(id=said.place.id), erased=True)
            if said.erased or erased or said.text == WITHHELD:
                said = replace(said, author="", name="", text=None, erased=True)
            elif own := self._accounts.get((said.key, said.author)):
                said = replace(said, text=None, own=own)
            settled.append(said)
        return sorted(settled, key=lambda said: (said.at, said.id), reverse=True)

    async def _read(self, wanted: Wanted, key: str | None, start: Position) -> None:
        async with aclosing(self._backend.read(_TOPICS, Span(start), key=key)) as entries:
            async for entry in entries:
                if wanted.may_match(entry.payload) or any(x in entry.payload for x in _AMENDMENTS):
                    with suppress(ValidationError):
                        self._take(wanted, entry, _TOPICS[entry.topic].parse(entry.payload))

    def _take(self, wanted: Wanted, entry: Entry, record: Event) -> None:
        key = entry.key
        match record:
            case Edit():
                self._edits[key, record.id] = record.text
            case Join():
                self._accounts[key, record.user] = record.character.key
            case Expired():
                self.found = {name: x for name, x in self.found.items() if x.key != key}
            case Erase():
                self._gone.learn(entry)
                for name, said in self.found.items() if record.authors else ():
                    if said.key == key and said.author in record.authors:  # whatever its date
                        self.found[name] = replace(said, erased=True)
            case _:
                for said in filter(wanted.matches, _messages_in(entry, record)):
                    self._keep(said)

    def _keep(self, said: Said) -> None:
        known = self.found.get((said.key, said.id))
        if known is None or known.text is None:
            self.found[said.key, said.id] = said
        if len(self.found) > 2 * self._most:
            newest = sorted(self.found.items(), key=lambda item: -item[1].at)
            self.found = dict(islice(newest, self._most))


def _messages_in(entry: Entry, record: Event) -> Iterator[Said]:
    if isinstance(record, Message):
        author = record.author
        yield Said(
            entry.key, record.id, record.at, record.channel, author.id, author.name, record.text,
            record.reply_to, entry,
        )  # fmt: skip
    elif isinstance(record, Refusal) and record.channel:
        for message, (person, name) in zip(record.messages, record.people.items(), strict=False):
            place = Place(
                id=record.channel, kind="dm" if record.channel == entry.key else "channel"
            )
            yield Said(entry.key, message, record.at, place, person, name, None, None, entry)
