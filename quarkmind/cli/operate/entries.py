"""Prints the records that `tap` reads."""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from pydantic_core import from_json, to_json

from quarkmind.cli.operate.conditions import Condition
from quarkmind.cli.record_lines import record_line
from quarkmind.cli.screen import Screen
from quarkmind.model.reading import Entry

_LONGEST_FIELD = 200  # characters, on a terminal


def summarise(value: Any) -> str:
    """A value as `field=value` pairs, leaving out what is empty."""
    return "  ".join(f"{name}={text}" if name else text for name, text in _fields("", value))


def _fields(path: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _fields(f"{path}.{name}" if path else name, inner)
    elif value not in (None, "", []):
        bare = isinstance(value, str) and re.fullmatch(r"\S+", value)
        shown = round(value, 4) if isinstance(value, float) else value
        text = value if bare else json.dumps(shown, ensure_ascii=False)
        yield path, text if len(text) <= _LONGEST_FIELD else text[:_LONGEST_FIELD] + "…"


class EntryPrinter:
    def __init__(self, as_json: bool, conditions: Sequence[Condition]) -> None:
        self._screen = None if as_json else Screen()
        self._conditions = conditions

    def __call__(self, entry: Entry) -> bool:
        """Print the record if it meets the conditions."""
        value = decode(entry.payload)
        if not all(holds(value) for holds in self._conditions):
            return False
        at = value.get("at") if isinstance(value, dict) else None
        at = at if type(at) is int else entry.written
        if self._screen:
            shown = {k: v for k, v in value.items() if k != "at"} if type(value) is dict else value
            place = f"{entry.topic}[{entry.partition}]@{entry.offset} "
            self._screen.line(
                (f"{spell_time(at, 'Z')} ", "dim"), (place, "cyan"), (entry.key, "yellow")
            )
            self._screen.line("    ", summarise(shown))
            self._screen.flush()
        else:
            place = f'"partition":{entry.partition},"offset":{entry.offset},'
            line = record_line(entry.topic, entry.key, at, to_json(value), place.encode())
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()
        return True


def spell_time(at: int, suffix: str = "") -> str:
    """In UTC. A stranger's record can hold any number."""
    with suppress(ValueError, OverflowError, OSError):
        return f"{datetime.fromtimestamp(at / 1000, UTC):%Y-%m-%d %H:%M:%S}{suffix}"
    return str(at)


def decode(payload: bytes) -> Any:
    """A record that is not JSON is shown as text."""
    with suppress(ValueError):
        return from_json(payload, allow_inf_nan=False)
    return payload.decode(errors="backslashreplace")
