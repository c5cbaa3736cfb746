"""What the tables hold about one person, by their rules."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from quarkmind.model.provenance import Sources
from quarkmind.model.record import FOREVER
from quarkmind.operators.tables.declarations import AllTables
from quarkmind.operators.tables.rules import About, InPlace, Words

_HIDDEN = "(from a channel that you cannot read)"


class Disclosed(NamedTuple):
    at: int
    """When they said it. `FOREVER` for a fact about them."""
    text: str


def places_of(tables: AllTables, field: str, name: str, row: object) -> set[str]:
    """Where a whole row comes from."""
    rules = (rule for rule in tables.declared[field].rules if isinstance(rule, InPlace))
    return {place for rule in rules if not rule.within for place in rule.ids(name, row)}


def visibility(
    stores: Sequence[AllTables], readable: Collection[str]
) -> Callable[[set[str], Sources], bool]:
    """Tells whether a text may be shown, given its places and its sources, wherever those are."""
    shown = set(readable)
    hidden = {
        message
        for tables in stores
        for words, table, field in tables.under(Words)
        for name, row in table.items()
        if not places_of(tables, field, name, row) <= shown
        for message in words.said(row)
    }
    return lambda places, sources: places <= shown and hidden.isdisjoint(s.message for s in sources)


def disclose(
    stores: Sequence[AllTables], person: str, readable: Collection[str]
) -> list[Disclosed]:
    """Their own words and what was made of them, in order of time; then the facts about them.

    `stores` are the processors' tables for one key. What comes from a place that is not
    `readable` is listed without its words. A message is listed once, however many rows copy it.
    """
    may_show = visibility(stores, readable)
    found: dict[object, Disclosed] = {}
    for tables in stores:
        for words, _, field in tables.under(Words):
            for name, row in tables.candidates(field, words, [person]):
                places = places_of(tables, field, name, row)
                for part in words.parts(row):
                    sources, text = words.sources(part), words.text and getattr(part, words.text)
                    if not (theirs := [source for source in sources if source.author == person]):
                        continue
                    # Others' words may be in it, so it needs a known place.
                    known = places or words.is_copy(part)
                    if text and not (known and may_show(places, sources)):
                        text = _HIDDEN if known else None
                    line = ": ".join(filter(None, (_called(words, part, field), text)))
                    same = (theirs[-1].message, text) if text and words.is_copy(part) else line
                    found[same] = Disclosed(max(source.at for source in theirs), line)
        for about, _, field in tables.under(About):
            for name, row in tables.candidates(field, about, [person]):
                for part in about.parts(row):
                    if person in about.ids(name, part):
                        line = _called(about, part, field)
                        found[line] = Disclosed(FOREVER, line)
    return sorted(found.values())


def _called(rule: Words | About, part: object, field: str) -> str:
    return rule.called(part) if callable(rule.called) else rule.called or field.replace("_", " ")
