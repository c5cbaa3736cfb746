"""Numbers of things, in English."""

import re
from collections.abc import Mapping, Sequence

from quarkmind.model.game.catalog import label, value_of

_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


def number(count: int) -> str:
    return _NUMBERS[count] if count < len(_NUMBERS) else str(count)


def some(name: str, count: int) -> str:
    """`an Overlord`, `two Pylons`."""
    called = label(name, count)
    if count != 1:
        return f"{number(count)} {called}"
    return f"{'an' if called[0] in 'AEIOU' or called == 'SCV' else 'a'} {called}"


def counted(name: str, count: int) -> str:
    """`1 Probe`, `21 Probes`."""
    return f"{count} {label(name, count)}"


def joined(parts: Sequence[str]) -> str:
    """`a, b and c`."""
    *first, last = parts or ["nothing"]
    return f"{', '.join(first)} and {last}" if first else last


def sentences(text: str) -> str:
    """With a capital at the start of each sentence."""
    return re.sub(r"(^|[.!?] )[a-z]", lambda start: start[0].upper(), text)


def dearest(counts: Mapping[str, int]) -> list[str]:
    """The types, in order of what they are worth together."""
    return sorted(counts, key=lambda name: (-value_of({name: counts[name]}), name))


def more(name: str, count: int) -> str:
    """`another Overlord`, `two more Pylons`."""
    return f"another {label(name)}" if count == 1 else f"{number(count)} more {label(name, count)}"


def listed(counts: Mapping[str, int], most: int = 3) -> str:
    """The dearest first: `2 Colossi, 7 Stalkers and 1 Probe`."""
    names = dearest(counts)
    parts = [counted(name, counts[name]) for name in names[:most]]
    if rest := sum(counts[name] for name in names[most:]):
        parts.append(f"{rest} more")
    return joined(parts)
