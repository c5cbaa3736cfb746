"""Erasure, edits, deletion, eviction, expiry and rewind, for every table by its rules."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, TypeAlias

from msgspec import Struct
from reactivex import compose

from quarkmind.model.durable import Deadline, Panes
from quarkmind.model.provenance import Edit, Erase, Expired, Rewind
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

    steps = compose(
        before(Erase, lambda erase: [*_delete(tables, erase), *_erase(tables, erase)]),
        before(Edit, lambda edit: [*_edit(tables, edit)]),
        before(Evict, lambda evict: [*_drop_places(tables, {evict.place}, evict)]),
        before(Rewind, lambda event: _rewind(tables, event)),
        after(Expired, expire),  # the later stages read the rows for a last time
    )
    return replace(declare("apply_rules", steps, Amended, tables), optional=True)


def places_of(tables: AllTables, field: str, name: str, row: object) -> set[str]:
    """Where a whole row comes from."""
    rules = (rule for rule in tables.declared[field].rules if isinstance(rule, InPlace))
    return {place for rule in rules if not rule.within for place in rule.ids(name, row)}


def copies(tables: AllTables) -> Iterator[tuple[str, set[str]]]:
    """The id of each message that a row is a copy of, with where it was said."""
    for rule, table, field in tables.under(Words):
        for name, row in table.items() if rule.said_here else ():
            if places := places_of(tables, field, name, row):
                for part in filter(rule.is_copy, rule.parts(row)):
                    yield rule.sources(part)[0].message, places


def _erase(tables: AllTables, erase: Erase) -> Iterator[Amended[Any]]:
    def unless_erased(words: Words, part: object) -> object:
        erased = erase.covers((*words.sources(part), *getattr(part, "drawn_from", ())))
        return words.blank(part) if erased else part

    for words, table, _ in tables.under(Words):
        rows = table.holding(erase.messages + erase.authors)
        yield from _amend(table, rows, words, partial(unless_erased, words), erase)
    for about, table, _ in tables.under(About) if erase.authors else ():
        yield from _drop_parts(table, about, set(erase.authors), erase)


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
            rows = table.holding([edit.id])
        yield from _amend(table, rows, words, partial(edited, words), edit)


def _delete(tables: AllTables, erase: Erase) -> Iterator[Amended[Any]]:
    """Drop what comes from deleted places, and all that was made of what was said there."""

    def unless_said_there(words: Words, part: object) -> object:
        return (
            part if said.isdisjoint(s.message for s in words.sources(part)) else words.blank(part)
        )

    if places := set(erase.channels):
        said = {message for message, its in copies(tables) if its & places}
        yield from _drop_places(tables, places, erase)
        for words, table, _ in tables.under(Words) if said else ():
            yield from _amend(table, table.items(), words, partial(unless_said_there, words), erase)


def _drop_places(tables: AllTables, places: set[str], cause: Cause) -> Iterator[Amended[Any]]:
    for rule, table, _ in tables.under(InPlace):
        if rule.evict or isinstance(cause, Erase):
            yield from _drop_parts(table, rule, places, cause)


def _drop_parts(
    table: Table[Row], rule: Tied, gone: set[str], cause: Cause
) -> Iterator[Amended[Row]]:
    def unless_gone(name: str, part: object) -> object:
        return None if rule.ids(name, part) & gone else part

    for name in rule.candidates(table, gone):
        yield from _amend(table, [(name, table[name])], rule, partial(unless_gone, name), cause)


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
        for name, row in table.items():
            if times.reset or (isinstance(row, Panes) and not times.days):
                del table[name]
                continue
            new = _put_back(row, "", times, event)
            if isinstance(row, Panes):
                new = new.but(at=min(row.at, (event.at // DAY + 1) * DAY))
            elif isinstance(row, Deadline):
                new = new.but(at=row.at if times.calendar else _brought_nearer(row.at, event))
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
