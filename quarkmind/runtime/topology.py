"""The topics and tables of the system, as the processors are really wired."""

from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches
from functools import cache
from typing import Any

from quarkmind.model.errors import InputError
from quarkmind.model.spend import LAST_CALLS, SPEND
from quarkmind.model.struct_row import StructRow
from quarkmind.model.table import AnyRow, owner_of
from quarkmind.model.topic import DEAD_LETTERS, Topic
from quarkmind.streams.installed import PROCESSORS
from quarkmind.streams.processor import Processor


def written_by(processor: Processor) -> list[Topic]:
    return list(dict.fromkeys(processor.writes.values()))


TOPICS: dict[str, Topic] = {
    topic.name: topic for p in PROCESSORS for topic in (*p.reads, *written_by(p))
} | {DEAD_LETTERS.name: DEAD_LETTERS}

_LEDGER = {table.name: table.row_type for table in (SPEND, LAST_CALLS)}


@cache
def owned_tables() -> dict[str, type[AnyRow]]:
    """The row type of each table that a processor owns."""
    return {table: row for p in PROCESSORS for table, row in p.row_types.items()}


@cache
def known_tables() -> dict[str, type[AnyRow]]:
    """With those of the models' ledger. Any other is a side table."""
    return owned_tables() | _LEDGER


def is_owned(table: str) -> bool:
    """It loads no other processor's operators."""
    return any(p.name == owner_of(table) and table in p.row_types for p in PROCESSORS)


@cache
def is_compressed(table: str) -> bool:
    rows = (p.row_types.get(table) for p in PROCESSORS if p.name == owner_of(table))
    return any(row and issubclass(row, StructRow) and row.compressed for row in rows)


def is_side_table(table: str) -> bool:
    return not (table in _LEDGER or is_owned(table))


def choose(name: str, known: Collection[str], noun: str) -> str:
    """Take a full name, or its last part where that is unique: `needs` for `chat.needs`."""
    found = [name] if name in known else [n for n in known if n.rpartition(".")[2] == name]
    if len(found) == 1:
        return found[0]
    near = found or get_close_matches(name, known)
    hint = f"Did you mean {' or '.join(near)}?" if near else "`quarkmind topology` lists them."
    hint += " For your own, give --plugin FILE.py." if all(p.built_in for p in PROCESSORS) else ""
    raise InputError(name[:80], f"no such {noun}. {hint}")


def operators_of(processor: Processor) -> list[dict[str, Any]]:
    """A plug-in that does not declare what it emits shows `object`."""
    return [
        {
            "name": stage.name,
            "consumes": [kind.__name__ for kind in stage.consumes],
            "emits": _names((object,) if stage.emits is None else stage.emits),
            "tables": processor.tables_in(stage.arguments),
            "built_on": list(stage.uses),
        }
        for stage in processor.stages
    ]


def _names(kinds: Iterable[type]) -> list[str]:
    return list(dict.fromkeys(kind.__name__ for kind in kinds))


def wiring() -> Iterator[dict[str, Any]]:
    for processor in PROCESSORS:
        yield {
            "processor": processor.name,
            "reads": [topic.name for topic in processor.reads],
            "writes": [topic.name for topic in (*written_by(processor), DEAD_LETTERS)],
            "tables": list(processor.row_types),
            "operators": operators_of(processor),
        }


def as_text() -> Iterator[str]:
    for parts in wiring():
        yield parts["processor"]
        yield from (f"  {x:<7}{', '.join(parts[x])}" for x in ("reads", "writes", "tables"))
        yield "  operators"
        for one in parts["operators"]:
            emits = one["emits"] or ["nothing"]
            yield f"    {_titled(one)}: {', '.join(one['consumes'])} -> {', '.join(emits)}"
            if one["tables"]:
                yield f"        {', '.join(name.rpartition('.')[2] for name in one['tables'])}"


def as_mermaid() -> Iterator[str]:
    def node(topic: Topic) -> str:
        return f"{topic.name.replace('.', '_')}([{topic.name}])"

    yield "flowchart LR"
    for processor in PROCESSORS:
        name = processor.name
        tables = "<br>".join(table.rpartition(".")[2] for table in processor.row_types)
        operators = "<br>".join(map(_titled, operators_of(processor)))
        yield f'  {name}_tables[("{tables}")] --- {name}["<b>{name}</b><br>{operators}"]'
        yield from (f"  {node(topic)} --> {name}" for topic in processor.reads)
        yield from (f"  {name} --> {node(topic)}" for topic in written_by(processor))
        yield f"  {name} -.-> {node(DEAD_LETTERS)}"


def _titled(operator: dict[str, Any]) -> str:
    built_on = f" ({', '.join(operator['built_on'])})" if operator["built_on"] else ""
    return f"{operator['name']}{built_on}"
