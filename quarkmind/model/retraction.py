"""Takes words that were since edited out, deleted or erased out of the records that hold them.

A topic is never rewritten as a table is. So whatever shows its records, or keeps them for days,
passes them through here. A record keeps its shape, its ids and its reasons.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import to_json

from quarkmind.model.provenance import AlsoErased, Edit, Erase, Expired, Outdated, Source
from quarkmind.model.record import FOREVER, MINUTE, NEVER, DeadLetter, Record
from quarkmind.model.topic import Entry, Topic

WITHHELD = "[withheld]"
IN_FLIGHT = 5 * MINUTE
"""How long after words are taken back a record that was made from them may be dated."""
RETRACTIONS = (Edit, Erase, AlsoErased, Outdated, Expired)
_MARKS = [to_json(kind.model_fields["type"].default) for kind in RETRACTIONS]
R = TypeVar("R", bound=Record)


class Retracted:
    """What some retractions have taken back. Ids are taken to be the same in every key."""

    def __init__(self, topics: Mapping[str, Topic]) -> None:
        self._topics = topics
        self.channels: dict[str, str] = {}
        """Those that were deleted, each with its key."""
        self._messages: set[str] = set()
        self._people: dict[str, int] = {}  # until when their words are erased
        self._keys: dict[str, int] = {}  # when each expired
        self._edits: dict[str, Edit] = {}  # the latest of each message
        self._cut_at: dict[str, int] = {}  # when an edit last took words out of it
        self._hints: set[str] = set()  # a record that has none of these strings is left unparsed

    def __bool__(self) -> bool:
        return bool(self._hints or self._keys)

    def learn(self, entry: Entry) -> None:
        """From any record. One of a channel that is known to be deleted names a lost message."""
        in_lost_channel = self.channels and not self.channels.keys().isdisjoint(_strings(entry))
        if in_lost_channel or any(mark in entry.payload for mark in _MARKS):
            with suppress(ValidationError):
                self._learn(entry, self._topics[entry.topic].parse(entry.payload))

    def erase_person(self, person: str, until: int) -> None:
        self._people[person] = max(until, self._people.get(person, NEVER))
        self._hints.add(person)

    def is_erased(self, source: Source) -> bool:
        until = self._people.get(source.author, NEVER)
        return source.message in self._messages or source.at <= until

    def is_lost(self, channel: Any) -> bool:
        """Whether a channel, given as a place or an id, was deleted."""
        ids = (channel.id, channel.parent) if isinstance(channel, Record) else (channel,)  # type: ignore[attr-defined]
        return any(isinstance(one, str) and one in self.channels for one in ids)

    def touches(self, entry: Entry) -> bool:
        """Whether it names anything that was taken back."""
        expired = entry.written <= self._keys.get(entry.key, NEVER)
        return expired or bool(self._hints and not self._hints.isdisjoint(_strings(entry)))

    def apply(self, entry: Entry) -> Entry:
        """The very same entry, if it holds no such words."""
        if not self.touches(entry):
            return entry
        expired = entry.written <= self._keys.get(entry.key, NEVER)
        try:
            record = self._topics[entry.topic].parse(entry.payload)
        except ValidationError:
            return entry._replace(payload=to_json(WITHHELD))
        if isinstance(record, DeadLetter) and record.topic in self._topics:
            held = entry._replace(topic=record.topic, payload=record.value.encode(errors="replace"))
            kept = self.apply(held)
            new: Record = record if kept is held else record.but(value=kept.payload.decode())
        else:
            new = self._without_words(record, record.at, expired)
        return entry if new == record else entry._replace(payload=new.to_json())

    def _learn(self, entry: Entry, record: Record) -> None:
        match record:
            case Edit() if not self.is_lost(record.channel):
                if record.at >= self._edits.get(record.id, record).at:
                    self._edits[record.id] = record
                if not record.adds_only:
                    self._cut(record.at, record.id)
            case Outdated():
                self._cut(record.at, *record.messages)
            case Erase():
                self._erase_messages(*record.messages)
                self.channels |= dict.fromkeys(record.channels, entry.key)
                self._hints.update(record.channels)
                for person in record.authors:
                    self.erase_person(person, FOREVER if record.for_good else record.at)
            case AlsoErased():
                self._erase_messages(*record.messages)
            case Expired():
                self._keys[entry.key] = entry.written
            case _ if self.is_lost(getattr(record, "channel", None)):
                self._erase_messages(*(one.message for one in _own_source(record)))

    def _cut(self, at: int, *messages: str) -> None:
        self._cut_at |= {one: max(at, self._cut_at.get(one, NEVER)) for one in messages}
        self._hints.update(messages)

    def _erase_messages(self, *messages: str) -> None:
        self._messages.update(messages)
        # An id may be made of a record's fields, and so not stand in it.
        self._hints.update(messages, *(one.split(":") for one in messages if ":" in one))

    def _without_words(self, record: R, at: int, gone: bool, nested: bool = False) -> R:
        """`gone` says that its whole server or channel is."""
        fields, own = vars(record), [*_own_source(record)]
        edit = self._edits.get(own[0].message) if own and own[0].message in self._cut_at else None
        drawn = [*fields.get("sources", ()), *fields.get("drawn_from", ())]
        drawn += [Source("", person, at) for person in fields.get("people", ())]
        if _is_plug_ins(record):
            drawn += [Source(x, x, at - IN_FLIGHT) for x in fields.values() if type(x) is str]
        drawn = [one for one in drawn if isinstance(one, Source)]
        drawn += own * (nested and not edit)  # an outdated pin's message itself may still stand
        if gone := gone or self.is_lost(fields.get("channel")):
            record = _blank(record, "channel")
        elif any(map(self.is_erased, (*own, *drawn))) or any(
            at - IN_FLIGHT <= self._cut_at.get(one.message, NEVER) for one in drawn
        ):
            record = _blank(record)
        elif edit:
            record = _edited(record, edit)

        def within(value: object) -> object:
            if isinstance(value, Record):
                return self._without_words(value, at, gone, nested=True)
            return tuple(map(within, value)) if type(value) is tuple else value

        return record.but(**{name: within(value) for name, value in vars(record).items()})


def _strings(entry: Entry) -> list[str]:
    """Splitting at quotes gives every string. A dead letter's end in a backslash."""
    return entry.payload.decode(errors="replace").replace("\\", "").split('"')


def _own_source(record: Record) -> Iterator[Source]:
    """The message that it is a copy of, if it is one."""
    if isinstance(record, Edit):
        yield Source(record.id, record.author, record.at)
    elif isinstance(source := getattr(record, "source", None), Source):
        yield source


def _is_plug_ins(record: Record) -> bool:
    return not type(record).__module__.startswith("quarkmind.")


def _edited(record: R, edit: Edit) -> R:
    if "text" not in vars(record):
        return _blank(record)
    if edit.images is not None and len(edit.images) < len(getattr(record, "images", None) or ()):
        record = record.but(**{n: () for n in record.worded if type(vars(record)[n]) is tuple})
    return record.but(text=edit.text)


def _blank(record: R, *more: str) -> R:
    fields = vars(record)
    names = [*record.worded, *(name for name in more if isinstance(fields.get(name), Record))]
    if _is_plug_ins(record):  # it does not say which are words
        texts = ((name, value) for name, value in fields.items() if type(value) is str)
        names += [name for name, value in texts if name == "text" or len(value.split()) > 1]
    return record.but(**{name: _blanked(fields[name]) for name in names})


def _blanked(value: Any) -> object:
    if isinstance(value, Record):
        return _blank(value)
    if isinstance(value, str):
        return value and WITHHELD
    if isinstance(value, tuple):
        return tuple(_blank(one) for one in value if isinstance(one, Record))
    return {} if isinstance(value, dict) else value
