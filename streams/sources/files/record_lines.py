"""Reads the JSON lines that `tap` and `--json` print."""

import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import to_json

from quarkmind.model.errors import InputError, describe_invalid
from quarkmind.model.record import DeadLetter
from quarkmind.model.struct_row import StructRow
from quarkmind.model.topic import Envelope, Topic
from quarkmind.streams.sources.files.opening import open_input

LONGEST_LINE = 8_000_000
"""In bytes."""

_OWN_TOPICS = "For one of your own, give --plugin FILE.py."

Shape = TypeVar("Shape", bound=BaseModel | StructRow)


class _RecordLine(BaseModel):
    topic: str
    key: str = Field("", max_length=1000)
    timestamp: int | None = None
    value: Any


def json_lines(path: Path) -> Iterator[tuple[str, bytes]]:
    """Each line that is not blank, with a name for it in messages."""
    with open_input(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE + 1), b""), 1):
            if len(line) > LONGEST_LINE:
                raise InputError(f"{path}, line {number}", f"over {LONGEST_LINE:,} bytes")
            if line := line.removeprefix(b"\xef\xbb\xbf").strip():
                yield f"{path}, line {number}", line


def parse_line(shape: type[Shape], where: str, line: bytes) -> Shape:
    try:
        return cast(Shape, shape.model_validate_json(line))
    except ValidationError as error:
        raise InputError(where, describe_invalid(error)) from None


def holds_record_lines(path: Path) -> bool:
    """Whether the file starts as a record line does, and not as an export."""
    with open_input(path) as file:
        start = file.read(LONGEST_LINE).removeprefix(b"\xef\xbb\xbf").lstrip().partition(b"\n")[0]
    try:
        return "topic" in json.loads(start)
    except (ValueError, TypeError, RecursionError):
        return start.startswith(b'{"topic"')


def read_record_lines(
    path: Path, topics: Mapping[str, Topic], unmended: Callable[[InputError], None] | None = None
) -> Iterator[tuple[Envelope, bool]]:
    """Each record, and whether it came wrapped in a dead letter.

    A letter that holds no valid record is handed to `unmended`, or without that raises the error.
    """
    for where, text in json_lines(path):
        line = parse_line(_RecordLine, where, text)
        envelope = record_of(
            where, topics, line.topic, line.key, to_json(line.value), line.timestamp
        )
        if not isinstance(letter := envelope.value, DeadLetter):
            yield envelope, False
            continue
        where += " (a dead letter that must be mended first)"
        try:
            yield (
                record_of(
                    where, topics, letter.topic, letter.key, letter.value.encode(), letter.at
                ),
                True,
            )
        except InputError as error:
            if not unmended:
                raise
            unmended(error)


def read_record(path: Path) -> bytes:
    """A file that holds one record's JSON."""
    with open_input(path) as file:
        payload = file.read(LONGEST_LINE + 1).removeprefix(b"\xef\xbb\xbf").strip()
    if not 0 < len(payload) <= LONGEST_LINE:
        raise InputError(path, f"over {LONGEST_LINE:,} bytes" if payload else "it is empty")
    return payload


def record_of(
    where: str,
    topics: Mapping[str, Topic],
    name: str,
    key: str,
    payload: bytes,
    written: int | None = None,
) -> Envelope:
    if name not in topics:
        raise InputError(where, f"there is no topic {name[:60]!r}. {_OWN_TOPICS}")
    topic = topics[name]
    if not (key or topic.keyed_by) and name != "dead.letters":
        raise InputError(where, "the record has no key")
    try:
        record = topic.parse(payload) if written is None else topic.dated(payload, written)[0]
        return Envelope(topic, topic.key_of(record, key), record)
    except ValidationError as error:
        raise InputError(where, f"not a record of {name}: {describe_invalid(error)}") from None
