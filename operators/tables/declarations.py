"""Reads dataclasses of tables, and fills them in.

A field is a table, which the class that declares it owns, or another such dataclass.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cache
from inspect import get_annotations, signature
from typing import (
    Annotated,
    Any,
    ClassVar,
    NoReturn,
    TypeVar,
    cast,
    get_args,
    get_origin,
    get_type_hints,
)

from msgspec import Struct
from pydantic import BaseModel

from quarkmind.model.durable import Burst, Limited, Pending, Timer, Watermark, Windows
from quarkmind.model.errors import WiringError
from quarkmind.model.provenance import Source
from quarkmind.model.record import Record
from quarkmind.model.table import WINDOW_MARKS, AnyRow, Declared
from quarkmind.operators.tables.rules import Exempt, InPlace, Rule, Tied, Times, UsualWords, Words

T = TypeVar("T")

_DURABLE_PARTS = {Burst: "items", Limited: "waiting", Pending: "request", Timer: "payload"}
_IN_ITS_CHANNEL = InPlace(of=lambda part: getattr(part, "channel", None))


@dataclass(frozen=True)
class NoTables:
    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"no table {name}: annotate the parameter with a @dataclass of tables")


@dataclass(frozen=True)
class AllTables:
    """Every table of a processor, for the few stages that serve them all by their rules."""

    declared: Mapping[str, Declared[Any]]
    tables: Mapping[str, Any]
    owners: Mapping[str, type]
    """All three go by the name of the table's field."""

    def __iter__(self) -> Iterator[tuple[Declared[Any], Any]]:
        return ((declared, self.tables[name]) for name, declared in self.declared.items())

    def under(self, kind: type[T], rows: type = object) -> list[tuple[T, Any, str]]:
        """Each rule of this kind on a table of such rows, with the table and its field."""
        return [
            (rule, self.tables[name], name)
            for name, declared in self.declared.items()
            for rule in declared.rules
            if isinstance(rule, kind) and issubclass(declared.row_type, rows)
        ]

    def candidates(self, field: str, rule: Rule, ids: Collection[str]) -> list[tuple[str, Any]]:
        """A table's rows that the rule may tie to these ids. Of a large one, no other is parsed."""
        table, row = self.tables[field], self.declared[field].row_type
        if isinstance(rule, Tied) and not rule.of:
            return [(name, table[name]) for name in table if rule.named(name) in ids]
        whole = not (row.bulky or row.wide) or (isinstance(rule, Tied) and rule.inside_text)
        return [*(table.items() if whole else table.holding(ids))]

    def of(self, kind: type[T]) -> T:
        """A dataclass of tables, filled in."""
        if isinstance(self, kind):
            return self
        hints = _hints(cast(type, kind)).items()
        return kind(
            **{n: self.of(hint) if _is_group(hint) else self.tables[n] for n, hint in hints}
        )


def tables_taken(operator: Callable[..., object]) -> tuple[type, ...]:
    """The dataclass that each parameter without a default is annotated with."""
    wanted = [one for one in signature(operator).parameters.values() if one.default is one.empty]
    quoted = any(isinstance(one.annotation, str) for one in wanted)
    hints = get_type_hints(operator) if quoted else {one.name: one.annotation for one in wanted}
    return tuple(hints[one.name] if _is_group(hints.get(one.name)) else NoTables for one in wanted)


def declare_tables(processor: str, kinds: Iterable[type]) -> AllTables:
    """The tables of these dataclasses, each as its declaration. Raises `WiringError`."""
    declared, owners = dict[str, Declared[Any]](), dict[str, type]()

    def add(kind: type) -> None:
        for name, hint in _hints(kind).items():
            if _is_group(hint):
                add(hint)
                continue
            owner = next(base for base in kind.__mro__ if name in get_annotations(base))
            if owners.setdefault(name, owner) is not owner:
                raise WiringError(
                    f"{processor} has a table named {name} already: give yours another name. "
                    "CHANGELOG.md says where the rows of an earlier release are."
                )
            if name not in declared:
                try:
                    declared[name] = _declared(f"{processor}.{name}", hint)
                except WiringError as error:
                    raise WiringError(str(error), name) from None

    for kind in kinds:
        if kind is not AllTables:
            add(kind)
    if any(issubclass(table.row_type, Windows) for table in declared.values()):
        marks = f"{processor}.{WINDOW_MARKS}"
        declared[WINDOW_MARKS] = Declared(marks, Watermark, (Times(reset=True),))
    return AllTables(declared, declared, owners)


def check_row(table: Declared[Any], name: str, row: object) -> None:
    """Refuse a row that its rules cannot read. Stored, it would make every erasure fail."""
    try:
        for rule in table.rules:
            for part in rule.parts(row) if isinstance(rule, Rule) else ():
                if isinstance(rule, Tied):
                    rule.ids(name, part)
                elif not all(isinstance(one, Source) for one in rule.sources(part)):
                    raise TypeError("`of` must give a Source, or a tuple of them")
    except Exception as error:
        raise WiringError(f"{table.name}: a rule cannot read its row: {error}") from error


def _declared(name: str, hint: Any) -> Declared[Any]:
    table, *rules = get_args(hint) if get_origin(hint) is Annotated else (hint,)
    row = (get_args(table) or (None,))[-1]
    if not (isinstance(row, type) and issubclass(row, AnyRow)):
        raise WiringError(f"{name}: declare it as Table[Row], where Row extends `Record`")
    if issubclass(row, Record) and row.__pydantic_generic_metadata__["parameters"]:
        raise WiringError(f"{name}: say what its rows hold, as in {row.__name__}[MyRecord]")
    for rule in rules:
        _check_fields(name, row, rule)
    has_sources = any(kind is Source or _is_message(kind) for kind in _within(row))
    if has_sources and not any(isinstance(rule, Words | Exempt) for rule in rules):
        rules.append(_usual_rule(name, row))
    if not any(isinstance(rule, InPlace) for rule in rules):
        words = [r for r in rules if isinstance(r, Words) and _at(row, f"{r.within}.channel")]
        rules += [replace(_IN_ITS_CHANNEL, within=r.within, drop_empty=r.drop_empty) for r in words]
    return Declared(name, row, tuple(rules))


def _usual_rule(name: str, row: type) -> Words:
    """The durable operators know where their rows hold the records that they were given."""
    for durable, within in _DURABLE_PARTS.items():
        for held in _at(row, within) if issubclass(row, durable) else list[type]():
            if _is_message(held) or "sources" in fields_of(held):
                text = "text" if _is_message(held) and "text" in fields_of(held) else None
                return UsualWords(within=within, text=text, drop_empty=durable is Burst)
    raise WiringError(
        f"{name}: its rows hold people's words, so declare how they are erased, as in "
        f"Annotated[Table[{row.__name__}], Words(within=..., text=...)], or add Exempt(why). "
        'See "How rows live" in docs/api.md.'
    )


def _check_fields(name: str, row: type, rule: object) -> None:
    """A mistake in a rule would otherwise show only at the first erasure."""
    if isinstance(rule, type) and issubclass(rule, Rule | Times | Exempt):
        raise WiringError(f"{name}: write {rule.__name__}(...), with its parentheses")
    if isinstance(rule, Times):
        known = {"at", *(field for kind in _within(row) for field in fields_of(kind))}
        if wrong := [field for field in (*rule.past, *rule.ahead) if field not in known]:
            raise WiringError(f"{name}: its rows have no field {wrong[0]}")
    if isinstance(rule, Rule):
        paths = [rule.within]
        if isinstance(rule, Words) and rule.text:
            if "." in rule.text:
                raise WiringError(f"{name}: `text` is one field; give the way to it as `within`")
            paths.append(f"{rule.within}.{rule.text}".lstrip("."))
        if wrong := [path for path in paths if not _at(row, path)]:
            raise WiringError(f"{name}: its rows have no field {wrong[0]}")
        parts = _at(row, rule.within)
        named = any({"source", "sources"} & {*dir(kind), *fields_of(kind)} for kind in parts)
        if isinstance(rule, Words) and rule.of is Words.of and not named:
            raise WiringError(f"{name}: `Words` finds no `source` there: give it `within` or `of`")


def _at(row: type, path: str) -> list[type]:
    """The classes that a dotted path leads to."""
    found = [row]
    for step in filter(None, path.split(".")):
        found = [one for kind in found for one in _classes(fields_of(kind).get(step))]
    return found


def _within(row: type) -> list[type]:
    """The row's class, and those of its fields at any depth."""
    found = [row]
    for kind in found:
        found += {one for hint in fields_of(kind).values() for one in _classes(hint)} - {*found}
    return found


def _is_message(kind: type) -> bool:
    getter = getattr(getattr(kind, "source", None), "fget", None)
    return fields_of(kind).get("source") is Source or (
        getter is not None and get_annotations(getter).get("return") is Source
    )


def _classes(hint: Any) -> list[type]:
    if get_origin(hint) is None:
        return [hint] if isinstance(hint, type) else []
    return [one for part in get_args(hint) for one in _classes(part)]


@cache
def fields_of(kind: type) -> dict[str, Any]:
    if issubclass(kind, BaseModel):
        return {name: field.annotation for name, field in kind.model_fields.items()}
    hints = get_type_hints(kind) if is_dataclass(kind) or issubclass(kind, Struct | tuple) else {}
    return {name: hint for name, hint in hints.items() if get_origin(hint) is not ClassVar}


@cache
def _hints(kind: type) -> dict[str, Any]:
    hints = get_type_hints(kind, include_extras=True)
    return {field.name: hints[field.name] for field in fields(kind)}


def _is_group(hint: object) -> bool:
    return isinstance(hint, type) and is_dataclass(hint)
