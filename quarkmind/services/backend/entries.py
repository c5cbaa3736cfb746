"""Records and rows from a store, which need not be valid, as text."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from pydantic_core import from_json

from quarkmind.model.wording import shorten

_LONGEST_FIELD = 200  # characters, on a terminal


def summarise(value: Any) -> str:
    """A value as `field=value` pairs, leaving out what is empty."""
    return "  ".join(f"{name}={text}" if name else text for name, text in cut_fields(value))


def cut_fields(value: Any) -> list[tuple[str, str]]:
    return [(name, _cut(inner)) for name, inner in fields_of(value)]


def fields_of(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each field that is not empty, with dots in the names of nested ones."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from fields_of(inner, f"{path}.{name}" if path else name)
    elif value not in (None, "", []):
        yield path, value


def _cut(value: Any) -> str:
    bare = isinstance(value, str) and re.fullmatch(r"\S+", value)
    shown = round(value, 4) if isinstance(value, float) else value
    text: str = value if bare else json.dumps(shown, ensure_ascii=False)
    return shorten(text, _LONGEST_FIELD)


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
