"""Dead letters: which are still open, and sending them back."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import aclosing, suppress
from typing import NamedTuple

from pydantic import ValidationError

from quarkmind.model.errors import InputError
from quarkmind.model.record import MINUTE, DeadLetter, Record
from quarkmind.model.retraction import WITHHELD
from quarkmind.model.table import Declared
from quarkmind.model.topic import DEAD_LETTERS, Entry, Envelope
from quarkmind.runtime.topology import TOPICS
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat.forgetting import read_erasures, without_the_forgotten
from quarkmind.services.chat.retractions import Retractions
from quarkmind.streams.sources.files.record_lines import record_of
from quarkmind.wall_clock import wall_clock

_ALL = "all"


class Handled(Record):
    at: int
    how: str


HANDLED = Declared("dead.handled", Handled)
"""A row for each letter that was retried or dismissed, under one key, until the letter expires."""


class Letter(NamedTuple):
    entry: Entry
    value: DeadLetter
    handled: Handled | None

    @property
    def id(self) -> str:
        return _id(self.entry)

    @property
    def status(self) -> str:
        return self.handled.how if self.handled else "open"

    @property
    def withheld(self) -> bool:
        """Whether it held words that were since erased."""
        return f'"{WITHHELD}"' in self.value.value or self.value.value == WITHHELD

    def record(self, mended: bytes | None = None) -> Envelope:
        """What it holds. Raises `InputError` if that is no valid record."""
        value = self.value
        return record_of(
            f"letter {self.id}",
            TOPICS,
            value.topic,
            value.key,
            mended or value.value.encode(),
            value.at,
        )


async def read_letters(backend: Backend, to_show: bool = True) -> list[Letter]:
    """All that are retained, oldest first. Only a count can do without the search for erasures."""
    marks = {row.name: row.value async for row in backend.rows(HANDLED, _ALL)}
    letters = []
    async with aclosing(
        (Retractions(backend) if to_show else backend).read([DEAD_LETTERS.name])
    ) as entries:
        async for entry in entries:
            with suppress(ValidationError):
                handled = marks.get(_id(entry))
                # An earlier mark is of another topic's letter, and came with `state import`.
                handled = handled if handled and handled.at >= entry.written else None
                letters.append(Letter(entry, DeadLetter.from_json(entry.payload), handled))
    return sorted(letters, key=lambda letter: letter.entry.written)


class OpenLetters:
    """Counts the open letters again and again, and reads them only when that may have changed."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self._counts = backend, Counter[str]()
        self._read_for: object = None

    async def count(self, written: int) -> Counter[str]:
        """By processor. `written` is the topic's figure in `Backend.totals`."""
        marks = [row.name async for row in self._backend.rows(HANDLED, _ALL)]
        moment = written, marks, wall_clock() // MINUTE  # letters also expire, or are erased
        if moment != self._read_for:
            letters = await read_letters(self._backend, to_show=False)
            self._counts = Counter(one.value.processor for one in letters if not one.handled)
            self._read_for = moment
        return self._counts


def choose_letters(letters: Sequence[Letter], ids: Collection[str]) -> list[Letter]:
    """Those named, or all that are open."""
    known = {letter.id: letter for letter in letters}
    for name in ids:
        if name not in known:
            raise InputError(name[:60], "no such letter; `quarkmind dead list` gives their ids")
        if known[name].handled:
            raise InputError(name, f"it was {known[name].status} already")
    return [one for one in letters if not one.handled and (not ids or one.id in ids)]


async def retry(backend: Backend, records: Iterable[tuple[Letter, Envelope]]) -> None:
    """One that fails again becomes a new letter. Erased words are not sent."""
    erasures = await read_erasures(backend)
    for letter, envelope in records:
        if f'"{WITHHELD}"'.encode() not in envelope.payload:
            topic, record = envelope.topic, envelope.value
            way = backend.way_to(letter.value.processor, topic)
            again = Envelope(way, envelope.key, record)
            await backend.publish(without_the_forgotten(erasures, [again]))
        await mark(backend, letter, "retried")


async def mark(backend: Backend, letter: Letter, how: str) -> None:
    handled = Handled(at=max(wall_clock(), letter.entry.written), how=how)
    await backend.put_row(HANDLED, _ALL, letter.id, handled)


async def drop_expired_marks(backend: Backend, letters: Sequence[Letter]) -> None:
    retained = {letter.id for letter in letters}
    for name in [row.name async for row in backend.rows(HANDLED, _ALL)]:
        if name not in retained:
            await backend.delete_row(HANDLED, _ALL, name)


def _id(entry: Entry) -> str:
    return f"{entry.partition}:{entry.offset}"
