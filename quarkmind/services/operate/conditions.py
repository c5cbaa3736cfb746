"""The filters of `tap` and of the console."""

import json
import re
from collections.abc import Callable
from typing import Any, TypeAlias

from quarkmind.model.errors import InputError

Condition: TypeAlias = Callable[[Any], bool]
_TESTS: dict[str, Callable[[str, str], bool]] = {
    "=": lambda found, wanted: found == wanted,
    "!=": lambda found, wanted: found != wanted,
    "~": lambda found, wanted: wanted.casefold() in found.casefold(),
}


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
