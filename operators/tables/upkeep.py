"""Erasure, edits, deletion, eviction, expiry and rewind, for every table by its rules."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, TypeAlias

from msgspec import Struct
from reactivex import compose

from quarkmind.model.durable import Deadline, Panes
from quarkmind.model.provenance import AlsoErased, Edit, Erase, Expired, Rewind, Source
from quarkmind.model.record import DAY, FOREVER, Record
from quarkmind.model.table import Row, Table
from quarkmind.operators.stage import Handler, Operator, after, before, declare
from quarkmind.operators.tables.declarations import AllTables, fields_of
from quarkmind.operators.tables.rules import (
    About,
    Change,
    InPlace,
    Rule,
    Tied,
    Times,
    Words,
    with_fields,
)

_IN_A_RECORD = 5000  # ids


@dataclass(slots=True)
class Evict:
    """A place makes way, as a long-silent channel or a finished game does."""

    place: str


Cause: TypeAlias = Erase | Edit | Evict


@dataclass(slots=True)
class Amended(Generic[Row]):
    """A rule has changed a row, or deleted it. It comes once all tables are amended."""

    table: Table[Row]
    name: str
    old: Row
    new: Row | None
    cause: Cause


def when_amended(table: Table[Row], handle: Handler[Amended[Row]]) -> Operator:
    """For a table's owner, which has more to do than to keep the row right."""
    return before(Amended, lambda amended: handle(amended) if amended.table is table else None)


def apply_rules(tables: AllTables) -> Operator:
    """Keep every table as its rules say. An expired key loses all its rows, rules or none."""

    def expire(_: Expired) -> None:
        for _declared, table in tables:
            for name in list(table):
                del table[name]

    def erase(event: Erase) -> Iterator[Amended[Any] | AlsoErased]:
        yield from (amended := [*_erase(tables, event)])
        more = sorted(_copies_gone(tables, amended, event))
        for start in range(0, len(more), _IN_A_RECORD):
            yield AlsoErased(at=event.at, messages=tuple(more[start : start + _IN_A_RECORD]))

    steps = compose(
        before(Erase, erase),
        before(Edit, lambda edit: [*_edit(tables, edit)]),
        before(Evict, lambda evict: [*_drop(tables, InPlace, {evict.place}, evict)]),
        before(Rewind, lambda event: _rewind(tables, event)),
        after(Expired, expire),  # the later stages read the rows for a last time
    )
    return replace(declare("apply_rules", steps, (Amended, AlsoErased), tables), optional=True)


def _erase(tables: AllTables, erase: Erase) -> Iterator[Amended[Any]]:
    """A deleted place takes its rows with it, and its messages are erased everywhere else."""

    def unless_erased(words: Words, part: object) -> object:
        erased = erase.covers((*words.sources(part), *getattr(part, "drawn_from", ())))
        return words.blank(part) if erased else part

    if erase.channels:
        yield from (dropped := [*_drop(tables, InPlace, erase.channels, erase)])
        erase = erase.but(messages=(*erase.messages, *_said_in(tables, dropped)))
    for words, table, field in tables.under(Words):
        rows = tables.candidates(field, words, erase.messages + erase.authors)
        yield from _amend(table, rows, words, partial(unless_erased, words), erase)
    if erase.authors:
        yield from _drop(tables, About, erase.authors, erase)


def _said_in(tables: AllTables, amended: list[Amended[Any]]) -> set[str]:
    """The ids of the messages that these deleted rows were copies of."""
    return {
        message
        for words, table, _ in tables.under(Words)
        for one in amended
        if one.table is table and one.new is None
        for message in words.said(one.old)
    }


def _copies_gone(tables: AllTables, amended: list[Amended[Any]], erase: Erase) -> set[str]:
    """The ids of the messages that these rows were copies of, if the erasure does not name them."""

    def copies(words: Words, row: object) -> set[Source]:
        return {one for part in words.parts(row) if isinstance(one := words.of(part), Source)}

    return {
        source.message
        for words, table, _ in tables.under(Words)
        for one in amended
        if one.table is table and words.said_here
        for source in copies(words, one.old) - copies(words, one.new)
        if not erase.covers((source,))
    }


def _edit(tables: AllTables, edit: Edit) -> Iterator[Amended[Any]]:
    def edited(words: Words, part: object) -> object:
        if all(source.message != edit.id for source in words.sources(part)):
            return part
        if words.edit:
            return words.edit(part, edit)
        if words.text and words.is_copy(part):
            return with_fields(part, {words.text: edit.text})
        return words.blank(part)  # it may hold what was edited out

    for words, table, field in tables.under(Words):
        if words.find:
            found = words.find(tables.of(tables.owners[field]), edit)
            rows = [(found, table[found])] if found else []
        else:
            rows = tables.candidates(field, words, [edit.id])
        yield from _amend(table, rows, words, partial(edited, words), edit)


def _drop(
    tables: AllTables, kind: type[Tied], gone: Collection[str], cause: Cause
) -> Iterator[Amended[Any]]:
    """Delete what is tied to these people or places."""

    def unless_gone(rule: Tied, name: str, part: object) -> object:
        return part if rule.ids(name, part).isdisjoint(gone) else None

    for rule, table, field in tables.under(kind):
        if isinstance(cause, Erase) or (isinstance(rule, InPlace) and rule.evict):
            for name, row in tables.candidates(field, rule, gone):
                change = partial(unless_gone, rule, name)
                yield from _amend(table, [(name, row)], rule, change, cause)


def _amend(
    table: Table[Row], rows: Iterable[tuple[str, Row]], rule: Rule, change: Change, cause: Cause
) -> Iterator[Amended[Row]]:
    for name, old in rows:
        new = rule.rewrite(old, change)
        if new is None:
            del table[name]
        elif new is old or new == old:
            continue
        else:
            table[name] = new
        yield Amended(table, name, old, new, cause)


def _rewind(tables: AllTables, event: Rewind) -> None:
    for times, table, _ in tables.under(Times):
        for name, row in () if times.calendar else table.items():
            if times.reset or (isinstance(row, Panes) and not times.days):
                del table[name]
                continue
            new = _put_back(row, "", times, event)
            if isinstance(row, Panes):
                new = new.but(at=min(row.at, (event.at // DAY + 1) * DAY), mark=None)
            elif isinstance(row, Deadline):
                new = new.but(at=_brought_nearer(row.at, event))
            if new != row:
                table[name] = new


def _put_back(value: Any, field: str, times: Times, event: Rewind) -> Any:
    if type(value) is int:
        if field in times.ahead:
            return _brought_nearer(value, event)
        return event.at if field in times.past and event.at < value < FOREVER else value
    if type(value) is dict:
        if field == times.days:
            value, field = {day: one for day, one in value.items() if day <= event.at // DAY}, ""
        return {name: _put_back(one, field, times, event) for name, one in value.items()}
    if type(value) in (tuple, list):
        return type(value)(_put_back(one, field, times, event) for one in value)
    if isinstance(value, Record | Struct | tuple):
        names = fields_of(type(value))
        return with_fields(value, {n: _put_back(getattr(value, n), n, times, event) for n in names})
    return value


def _brought_nearer(at: int, event: Rewind) -> int:
    return max(at - event.by, event.at) if event.at < at < FOREVER else at
