"""A card's text: its macros, of which only `{{user}}` stays, and its example dialogue."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from quarkmind.model.profile import LONGEST_EXAMPLES, MOST_EXAMPLES, Example

USER = "{{user}}"

_OLD_FORM = re.compile(r"<(bot|char|user)>", re.IGNORECASE)
_NAMES = re.compile(r"\{\{\s*(char|user)\s*\}\}", re.IGNORECASE)
# Card text has no control characters, so two of them hold the names' places inside other macros.
_HELD = {"char": "\1", "bot": "\1", "user": "\2"}
_MACRO = re.compile(r"\{\{\s*(//|[a-z_]+\b)([^{}]*)\}\}", re.IGNORECASE)
_SILENT = ("//", "comment", "hidden_key", "original", "trim", "noop")
_DEEPEST = 4
_START = re.compile(r"<start>|END_OF_DIALOG", re.IGNORECASE)
_USERS = (USER, "you", "user")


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


def read_examples(text: str, names: Sequence[str], left_out: Counter[str]) -> tuple[Example, ...]:
    """As many whole exchanges as fit. `names` are those under which the character speaks."""
    kept: list[Example] = []
    room = LONGEST_EXAMPLES
    for user, reply in _exchanges(text, names):
        if not reply:
            left_out["example lines that the character does not answer"] += 1
        elif len(kept) == MOST_EXAMPLES or len(user) + len(reply) > room:
            left_out[f"examples past {MOST_EXAMPLES}, or {LONGEST_EXAMPLES:,} characters"] += 1
        else:
            kept.append(Example(user=user, reply=reply))
            room -= kept[-1].length
    return tuple(kept)


def _exchanges(text: str, names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """A turn runs to the next speaker's label. Text before any label is the character's."""
    own = {name.casefold() for name in names}
    speakers = "|".join(map(re.escape, (*names, *_USERS)))
    label = re.compile(rf"^[ \t]*({speakers})[ \t]*[:：]", re.IGNORECASE | re.MULTILINE)
    for conversation in _START.split(text):
        parts = [names[0], *label.split(conversation)]
        said: list[str] = []
        for speaker, turn in zip(parts[::2], map(str.strip, parts[1::2]), strict=True):
            if turn and speaker.casefold() in own:
                yield "\n".join(said), turn
                said = []
            elif turn:
                said.append(turn)
        if said:
            yield "\n".join(said), ""
