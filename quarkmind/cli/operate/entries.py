"""What `tap` is given, and what it prints: offsets and records."""

import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from pydantic_core import to_json

from quarkmind.cli.common.screen import Screen, record_line
from quarkmind.model.errors import InputError
from quarkmind.model.record import DAY, HOUR, MINUTE, SECOND
from quarkmind.model.topic import END, START, Entry, Position, Span
from quarkmind.services.backend.entries import decode, spell_time, summarise
from quarkmind.services.operate.conditions import Condition

_NAMED = dict.fromkeys(["beginning", "start", "oldest"], START) | {"end": END, "newest": END}
_UNITS = {"ms": 1, "s": SECOND, "m": MINUTE, "h": HOUR, "d": DAY}
_TERM = r"(\d{1,9})(ms|[smhd])"
_EPOCH_MS_DIGITS = 12
_EXAMPLES = "try beginning, end, 42, -10, +10, 5:20, @-1h, @-1h:end or @2026-02-14T09:00:1h"


class EntryPrinter:
    def __init__(self, as_json: bool, conditions: Sequence[Condition]) -> None:
        self._screen = None if as_json else Screen()
        self._conditions = conditions

    def __call__(self, entry: Entry) -> bool:
        """Print the record if it meets the conditions."""
        value = decode(entry.payload)
        if not all(holds(value) for holds in self._conditions):
            return False
        at = entry.event_time(value)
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


def parse_span(text: str, now: int) -> Span:
    """Read an offset as kcat and rpk write it. With no stop in it, the span follows."""
    timed = text.startswith(("@", "s@"))
    body = text.partition("@")[2] if timed else text
    # A time has colons of its own, so each is tried as the divider, from the right.
    cuts = [(body[:n], body[n + 1 :]) for n in reversed(range(len(body))) if body[n] == ":"]
    for first, second in [(body, None), *cuts[:8]]:
        with suppress(ValueError, OverflowError):
            first = "start" if second and not first else first
            start = _time(first, now, now) if timed else _offset(first)
            if second is None:
                return Span(start, None)
            since = start.value if start.kind == "time" else now
            return Span(start, _time(second, now, since) if timed else _offset(second))
    raise InputError(f"-o {text[:60]}", f"not an offset; {_EXAMPLES}")


def _offset(text: str) -> Position:
    if text in _NAMED:
        return _NAMED[text]
    if not re.fullmatch(r"[+-]?\d{1,18}", text):
        raise ValueError(text)
    if text[0] in "+-":
        return Position("first" if text[0] == "+" else "last", int(text[1:]))
    return Position("offset", int(text))


def _time(text: str, now: int, since: int) -> Position:
    if text in _NAMED:
        return _NAMED[text]
    if re.fullmatch(rf"-?(?:{_TERM})+", text):
        length = sum(int(count) * _UNITS[unit] for count, unit in re.findall(_TERM, text))
        at = now - length if text[0] == "-" else since + length
    elif re.fullmatch(r"\d{1,15}", text):
        at = int(text) * (1 if len(text) >= _EPOCH_MS_DIGITS else SECOND)
    else:
        moment = datetime.fromisoformat(text)
        at = int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * SECOND)
    return Position("time", max(at, 0))
