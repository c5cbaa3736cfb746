"""Numbers of things, in English."""

from collections.abc import Mapping

from quarkmind.model.game.catalog import TYPES, label

_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


def number(count: int) -> str:
    return _NUMBERS[count] if count < len(_NUMBERS) else str(count)


def some(name: str, count: int) -> str:
    """`an Overlord`, `two Pylons`."""
    called = label(name, count)
    if count != 1:
        return f"{number(count)} {called}"
    return f"{'an' if called[0] in 'AEIOU' or called == 'SCV' else 'a'} {called}"


def more(name: str, count: int) -> str:
    """`another Overlord`, `two more Pylons`."""
    return f"another {label(name)}" if count == 1 else f"{number(count)} more {label(name, count)}"


def listed(counts: Mapping[str, int], most: int = 3) -> str:
    """The dearest first: `2 Colossi, 7 Stalkers and 1 Probe`."""

    def worth(name: str) -> tuple[int, str]:
        return (-TYPES[name].value * counts[name] if name in TYPES else 0), name

    names = sorted(counts, key=worth)
    parts = [f"{counts[name]} {label(name, counts[name])}" for name in names[:most]]
    if rest := sum(counts[name] for name in names[most:]):
        parts.append(f"{rest} more")
    *first, last = parts or ["nothing"]
    return f"{', '.join(first)} and {last}" if first else last
