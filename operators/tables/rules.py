"""What a table declares about its rows, in `Annotated[Table[Row], RULE, ...]`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from quarkmind.model.provenance import Edit, Source, Sources
from quarkmind.model.record import Record
from quarkmind.model.table import Row

Change: TypeAlias = Callable[[Any], object]
"""Gives a part of a row as it is to be, or None to delete it."""


def _own_sources(part: object) -> Source | Sources:
    return getattr(part, "source", None) or getattr(part, "sources", ())


@dataclass(frozen=True, kw_only=True)
class Rule:
    within: str = ""
    """The dotted path to the parts of a row that it is about, through any tuples and dicts.

    By default it is about the whole row. A part that goes takes with it whatever holds it, up to
    the nearest tuple or dict.
    """
    drop_empty: bool = False
    """Whether the row goes with its last part."""

    def parts(self, row: object) -> list[Any]:
        found: list[Any] = []

        def note(part: object) -> object:
            found.append(part)
            return part

        _rewritten(row, self._path, note)
        return found

    def rewrite(self, row: Row, change: Change) -> Row | None:
        new: Row | None = _rewritten(row, self._path, change)
        return None if self.drop_empty and not self.parts(new) else new

    @property
    def _path(self) -> list[str]:
        return self.within.split(".") if self.within else []


@dataclass(frozen=True, kw_only=True)
class Words(Rule):
    """It holds people's words, which are erased, edited and shown to them."""

    of: Callable[[Any], Source | Sources] = _own_sources
    """One `Source` for a copy of a message, or a tuple of them for a text made from several.

    A part is also erased with the sources in its `drawn_from`, if it has that.
    """
    text: str | None = None
    """The field with the words. An edit replaces a copy's, and deletes any other part."""
    called: str | Callable[[Any], str] = ""
    """What its author is told that it is. By default, the table's name."""
    said_here: bool = True
    """Whether a copy's `InPlace` is where its message was said. A quote's need not be."""
    edit: Callable[[Any, Edit], object] | None = None
    """Gives the part as an edit leaves it, or None, where `text` does not say enough."""
    blank: Change = lambda _: None
    """Gives what stays of an erased part."""
    find: Callable[[Any, Edit], str | None] | None = None
    """Names the row of an edited message, given the table's dataclass. It saves a search."""

    def sources(self, part: object) -> Sources:
        found = self.of(part)
        return (found,) if isinstance(found, Source) else found

    def is_copy(self, part: object) -> bool:
        return isinstance(self.of(part), Source)

    def said(self, row: object) -> list[str]:
        """The ids of the messages that were said in this row's place."""
        found = map(self.of, self.parts(row) if self.said_here else ())
        return [one.message for one in found if isinstance(one, Source)]


class UsualWords(Words):
    """The rule of a table that declares none, and whose rows are a durable operator's."""


@dataclass(frozen=True, kw_only=True)
class Tied(Rule):
    of: Callable[[Any], Any] | None = None
    """Gives an id, several, or a `Place`. Without it, `named` reads an id from the row's name."""
    named: Callable[[str], str]
    inside_text: bool = False
    """Whether an id may be only part of a field. Then every row is read to find it."""

    def ids(self, name: str, part: object) -> set[str]:
        found = self.of(part) if self.of else self.named(name)
        if isinstance(found, Record):  # a thread goes with its parent
            found = (vars(found)["id"], vars(found).get("parent"))
        return {str(x) for x in ((found,) if isinstance(found, str | int) else found or ()) if x}


@dataclass(frozen=True, kw_only=True)
class About(Tied):
    """It holds facts about a person, and none of their words. It goes when they are erased."""

    named: Callable[[str], str] = lambda name: name.rpartition("/")[2]
    called: str | Callable[[Any], str] = ""


@dataclass(frozen=True, kw_only=True)
class InPlace(Tied):
    """It comes from a place, such as a channel, and goes when that is deleted."""

    named: Callable[[str], str] = lambda name: name.partition("/")[0]
    evict: bool = False
    """Whether it also goes when its place makes way for newer ones."""


@dataclass(frozen=True, kw_only=True)
class Times:
    """Which fields, at any depth, hold times. They are corrected when a wrong clock is put back.

    A row that falls due keeps its distance from the present, and an open window begins again.
    """

    past: tuple[str, ...] = ("at",)
    """When something happened. If that is still to come, it becomes now."""
    ahead: tuple[str, ...] = ()
    """When something will happen. It keeps its distance."""
    days: str | None = None
    """A dict by days since the epoch, such as daily panes. The days to come are dropped."""
    calendar: bool = False
    """Whether they are dates that people chose or will read. The clock may be the wrong one, so
    they stay. Such a row that is still to fall due keeps its key from expiring."""
    reset: bool = False
    """Whether the rows are simply dropped."""


@dataclass(frozen=True)
class Exempt:
    """Its rows have sources or name people, and erasure is to leave them alone."""

    because: str


IN_A_REQUEST = "request to a model that holds your words"
PER_CHANNEL = InPlace(evict=True)
"""For rows named `CHANNEL` or `CHANNEL/…`, which are only of use while the channel is active."""


def with_fields(value: Any, changes: Mapping[str, object]) -> Any:
    """A copy of a record, a struct or a named tuple."""
    if isinstance(value, Record):
        return value.but(**changes)
    return replace(value, **changes) if isinstance(value, Struct) else value._replace(**changes)


def _rewritten(value: Any, path: Sequence[str], change: Change) -> Any:
    """The very same value, if no part of it changes."""
    if value is None:
        return None
    if type(value) in (tuple, list, dict):
        old = value if type(value) is dict else dict(enumerate(value))
        new = {name: _rewritten(one, path, change) for name, one in old.items()}
        if all(new[name] is one for name, one in old.items()):
            return value
        kept = {name: one for name, one in new.items() if one is not None}
        return kept if type(value) is dict else type(value)(kept.values())
    if not path:
        return change(value)
    inner = _rewritten(before := getattr(value, path[0]), path[1:], change)
    if inner is before:
        return value
    return None if inner is None else with_fields(value, {path[0]: inner})
