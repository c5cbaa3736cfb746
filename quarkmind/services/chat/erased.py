"""What was erased, for those who read the topics, which keep it until their retention ends."""

from collections import defaultdict
from dataclasses import dataclass, field

from quarkmind.model.chat.events import Place
from quarkmind.model.provenance import Erase, Source, Sources
from quarkmind.model.record import FOREVER, MINUTE, NEVER
from quarkmind.model.topic import Entry, live_key
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat.forgetting import FORGOTTEN, OPT_OUTS, TOMBSTONES

_IN_FLIGHT = 5 * MINUTE  # how long after an erasure a record drawn from its words may be dated


@dataclass
class Erased:
    """Of one server, or of all."""

    people: dict[str, int] = field(default_factory=dict)
    """Until when each person's words are erased."""
    times: set[int] = field(default_factory=set)
    """When people were forgotten."""
    messages: set[str] = field(default_factory=set)
    channels: set[str] = field(default_factory=set)

    def add(self, erase: Erase) -> None:
        self.messages |= set(erase.messages)
        self.channels |= set(erase.channels)
        for person in erase.authors:
            self.add_person(person, FOREVER if erase.for_good else erase.at)

    def add_person(self, person: str, until: int) -> None:
        self.times |= {until} - {FOREVER}
        self.people[person] = max(until, self.people.get(person, NEVER))

    def covers(self, sources: Sources) -> bool:
        return any(
            one.message in self.messages or one.at <= self.people.get(one.author, NEVER)
            for one in sources
        )

    def covers_message(self, source: Source, place: Place) -> bool:
        return self.covers((source,)) or not self.channels.isdisjoint((place.id, place.parent))

    def may_be_in(self, entry: Entry, value: object) -> bool:
        """For any record, valid or not. Each that holds people's text lists their ids."""
        if not (self.people or self.messages):
            return False
        strings = set(entry.payload.decode(errors="replace").replace("\\", "").split('"'))
        if not self.messages.isdisjoint(strings):
            return True
        at = min(entry.written, entry.event_time(value))
        return any(at - _IN_FLIGHT <= self.people[one] for one in self.people.keys() & strings)


class Erasures:
    """Reads what is erased in each server, once, when it is first asked for."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._everywhere: Erased | None = None
        self._by_key: dict[str, Erased] = {}
        self._noted: defaultdict[str, list[Erase]] = defaultdict(list)

    def note(self, key: str, erase: Erase) -> None:
        """One from a topic. The tables lack it while it waits, and forget a message after a day."""
        self._noted[key].append(erase)

    async def of(self, key: str) -> Erased:
        """What is erased from a live server is erased from that server's history too."""
        if key not in self._by_key:
            everywhere = await self._people()
            erased = Erased(dict(everywhere.people), set(everywhere.times))
            for place in {key, live_key(key)}:
                async for row in self._backend.rows(TOMBSTONES, place):
                    kind, _, name = row.name.partition("/")
                    if kind == "message":
                        erased.messages.add(name)
                    else:
                        erased.add_person(name, row.value.at)
            self._by_key[key] = erased
        for erase in self._noted.pop(key, ()):
            self._by_key[key].add(erase)
        return self._by_key[key]

    async def _people(self) -> Erased:
        if self._everywhere is None:
            self._everywhere = erased = Erased()
            async for row in self._backend.rows(FORGOTTEN):
                erased.add_person(row.name, row.value.at)
            async for row in self._backend.rows(OPT_OUTS):
                erased.add_person(row.name, FOREVER)
        return self._everywhere
