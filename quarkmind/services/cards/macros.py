"""A card's macros. Only `{{user}}` stays, to be filled in for each prompt."""

import re
from collections import Counter

USER = "{{user}}"

_OLD_FORM = re.compile(r"<(bot|char|user)>", re.IGNORECASE)
_NAMES = re.compile(r"\{\{\s*(char|user)\s*\}\}", re.IGNORECASE)
# Card text has no control characters, so two of them hold the names' places inside other macros.
_HELD = {"char": "\1", "bot": "\1", "user": "\2"}
_MACRO = re.compile(r"\{\{\s*(//|[a-z_]+\b)([^{}]*)\}\}", re.IGNORECASE)
_SILENT = ("//", "comment", "hidden_key", "original", "trim", "noop")
_DEEPEST = 4


class Macros:
    """Expands macros, and notes in `left_out` what it could not keep."""

    def __init__(self, name: str, left_out: Counter[str]) -> None:
        self._char, self._left_out = name, left_out

    def expand(self, text: str) -> str:
        for form in (_OLD_FORM, _NAMES):
            text = form.sub(lambda found: _HELD[found[1].lower()], text)
        for _ in range(_DEEPEST):
            text = _MACRO.sub(self._value, text)
        return text.replace("\1", self._char).replace("\2", USER).strip()

    def _value(self, found: re.Match[str]) -> str:
        name, argument = found[1].lower(), found[2].strip().lstrip(":")
        if name in _SILENT:
            return ""
        if name == "newline":
            return "\n"
        if name == "reverse":
            return argument[::-1]
        if name in ("random", "pick", "roll"):
            self._left_out[
                "chance in {{random}}, {{pick}} and {{roll}}: the first value is used"
            ] = 1
            first = re.split(r"::|(?<!\\),", argument)[0].replace("\\,", ",").strip()
            return "1" if name == "roll" else first
        self._left_out["the meaning of macros outside the specifications: they stay as text"] = 1
        return found[0]
