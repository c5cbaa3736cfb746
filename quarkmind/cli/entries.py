"""Filters and prints the records that `tap` reads."""

import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, TypeAlias

from pydantic_core import from_json, to_json

from quarkmind.cli.output import record_line
from quarkmind.cli.screen import Screen
from quarkmind.model.errors import InputError
from quarkmind.model.reading import Entry

Condition: TypeAlias = Callable[[Any], bool]

_TESTS: dict[str, Callable[[str, str], bool]] = {
    "=": lambda found, wanted: found == wanted,
    "!=": lambda found, wanted: found != wanted,
    "~": lambda found, wanted: wanted.casefold() in found.casefold(),
}
_LONGEST_FIELD = 200  # characters, on a terminal


def parse_condition(text: str) -> Condition:
    """`author.id=42`, `kind!=react`, or `text~word` for a part in any case."""
    parts = re.fullmatch(r"([\w.]+)(=|!=|~)(.*)", text, re.DOTALL)
    if not parts:
        raise InputError(f"--where {text[:60]}", "write FIELD=VALUE, FIELD!=VALUE or FIELD~PART")
    path, test, wanted = parts[1].removeprefix("value.").split("."), _TESTS[parts[2]], parts[3]

    def holds(value: Any) -> bool:
        for name in path:
            value = value.get(name) if isinstance(value, dict) else None
        return test(value if isinstance(value, str) else json.dumps(value), wanted)

    return holds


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
        """Print the record if it meets the conditions. One that is not JSON is shown as text."""
        try:
            value = from_json(entry.payload, allow_inf_nan=False)
        except ValueError:
            value = entry.payload.decode(errors="backslashreplace")
        if not all(holds(value) for holds in self._conditions):
            return False
        at = value.get("at") if isinstance(value, dict) else None
        at = at if type(at) is int else entry.written
        if self._screen:
            shown = {k: v for k, v in value.items() if k != "at"} if type(value) is dict else value
            place = f"{entry.topic}[{entry.partition}]@{entry.offset} "
            self._screen.line((f"{_time(at)} ", "dim"), (place, "cyan"), (entry.key, "yellow"))
            self._screen.line("    ", summarise(shown))
            self._screen.flush()
        else:
            place = f'"partition":{entry.partition},"offset":{entry.offset},'
            line = record_line(entry.topic, entry.key, at, to_json(value), place.encode())
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()
        return True


def _time(at: int) -> str:
    with suppress(ValueError, OverflowError, OSError):
        return f"{datetime.fromtimestamp(at / 1000, UTC):%Y-%m-%d %H:%M:%S}Z"
    return str(at)
