"""All state as one file, which either kind of store can take in.

The file is JSON lines: a heading, a line for each row with those of a key together, and a count.
"""

import json
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field
from pydantic_core import to_json

from quarkmind.model.errors import InputError
from quarkmind.model.record import FORMAT_VERSION
from quarkmind.model.spend import TALLY_TABLE
from quarkmind.model.table import StoredRow
from quarkmind.runtime.migration.upgrade import upgraded
from quarkmind.runtime.topology import known_tables
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat.forgetting import FORGOTTEN, erasures_for, read_opt_outs
from quarkmind.streams.chat import CHAT
from quarkmind.streams.installed import PROCESSORS
from quarkmind.streams.sources.files.record_lines import json_lines, parse_line

_END = b'{"rows":'


class Moved(NamedTuple):
    rows: int
    keys: int


class _Heading(BaseModel):
    quarkmind: Literal["state"]
    format: int = Field(ge=1)


class _Row(BaseModel):
    table: str = Field(pattern=r"^\w+\.[\w.]+$")
    key: str
    name: str
    value: dict[str, Any]


class _Ending(BaseModel):
    rows: int


def row_line(row: StoredRow) -> bytes:
    names = (json.dumps(part).encode() for part in row[:3])
    return b'{"table":%s,"key":%s,"name":%s,"value":%s}\n' % (*names, row.payload)


async def export_state(backend: Backend, path: Path) -> Moved:
    """The file appears whole or not at all, and only its owner can read it."""
    count, keys = 0, set()
    if path.exists() and not path.is_file():
        raise InputError(path, "not a file")
    try:
        with TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, "state")
            draft.touch(0o600)
            with draft.open("wb") as file:
                file.write(to_json(_Heading(quarkmind="state", format=FORMAT_VERSION)) + b"\n")
                async for row in backend.dump():
                    file.write(row_line(row))
                    count += 1
                    keys.add(row.key)
                file.write(to_json(_Ending(rows=count)) + b"\n")
            draft.replace(path)
    except OSError as error:
        raise InputError(path, f"cannot be written: {error.strerror}") from None
    return Moved(count, len(keys))


async def import_state(backend: Backend, path: Path, replace: bool = False) -> Moved:
    """Checks the whole file before it writes. Each key then arrives at once.

    Whoever the store has forgotten since the export is erased again.
    """
    count, keys, knew = 0, set(), {}
    for row in _read_state(path):
        count += 1
        keys.add(row.key)
        if row.table == FORGOTTEN.name:
            knew[row.name] = FORGOTTEN.parse(row.payload).at
    if not replace:
        taken = keys & {key for processor in PROCESSORS for key in await backend.keys(processor)}
        if taken:
            cause = f"the store already has state for {len(taken):,} of its keys, such as"
            raise InputError(path, f"{cause} {min(taken)[:80]}. To overwrite it, give --replace.")
    forgotten = [row async for row in backend.rows(FORGOTTEN)]
    since = {row.name: row.value for row in forgotten if row.value.at > knew.get(row.name, 0)}
    rows = (r for r in _read_state(path) if r.table != FORGOTTEN.name or r.name not in since)
    await backend.restore(rows)
    if since:
        servers = keys.intersection(await backend.keys(CHAT))
        await backend.publish(erasures_for(servers, since, await read_opt_outs(backend)))
    return Moved(count, len(keys))


def _read_state(path: Path) -> Iterator[StoredRow]:
    lines = json_lines(path)
    _, first = next(lines, ("", b""))
    version = parse_line(_Heading, f"{path}: not a state export", first).format
    if version > FORMAT_VERSION:
        raise InputError(path, "it is from a later release. Upgrade QuarkMind.")
    keys, owners = set(), {processor.name for processor in PROCESSORS}
    for key, group in groupby(_read_rows(path, lines), lambda line: line[1].key):
        places = {row: where for where, row in group}
        start = next(iter(places.values()))
        if key in keys:
            raise InputError(start, "the rows of one key must come together")
        keys.add(key)
        try:
            rows = upgraded(version, key, places)
        except (AttributeError, LookupError, TypeError, ValueError):
            raise InputError(start, f"this key's rows are not of format {version}") from None
        for row in rows:
            if row_type := known_tables().get(row.table):
                parse_line(row_type, places.get(row, start), row.payload)
            elif row.table.partition(".")[0] in owners and row.table != TALLY_TABLE:
                raise InputError(places.get(row, start), f"there is no table {row.table[:60]}")
            yield row


def _read_rows(path: Path, lines: Iterator[tuple[str, bytes]]) -> Iterator[tuple[str, StoredRow]]:
    for count, (where, line) in enumerate(lines):
        if line.replace(b" ", b"").startswith(_END):
            if parse_line(_Ending, where, line).rows == count and not next(lines, None):
                return
            break
        row = parse_line(_Row, where, line)
        yield where, StoredRow(row.table, row.key, row.name, to_json(row.value))
    raise InputError(path, "the export is cut short, or its count of rows is wrong")
