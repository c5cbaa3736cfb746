"""What a line of a model's wording claims, so that it can be held to the facts."""

import re

from pydantic import JsonValue

from quarkmind.model.game.catalog import TYPES
from quarkmind.operators.game.phrases import number

LONGEST_LINE = 160
LINE: JsonValue = {"type": "string", "maxLength": LONGEST_LINE}
"""A line's JSON schema."""

_TYPE_CALLED = {
    called.casefold(): item.name for item in TYPES.values() for called in (item.label, item.plural)
}
_TYPE_NAME = re.compile(rf"\b({'|'.join(sorted(_TYPE_CALLED, key=len, reverse=True))})\b")
_FIGURE = re.compile(r"\d+(?:,\d{3})*")
_SPELLED = {number(count): count for count in range(2, 11)}
_PLAIN = re.compile(r"[\w ,.!?:;'’\"()/+%–—-]+")
_EVENTS = {
    "result": r"w[io]ns?|victor\w+|defeat\w*|gg|surrender\w*|resign\w*",
    "fight": r"attack\w*|battles?|fight\w*|raid\w*|ambush\w*|rush\w*|skirmish\w*",
    "loss": r"los[et]|loss\w*|losing|kill\w*|destroy\w*|die[sd]?|dead|wiped",
    "expansion": r"expan[ds]\w*",
    "block": r"block\w*",
}


def is_plain(text: str) -> bool:
    return len(text) <= LONGEST_LINE and "//" not in text and bool(_PLAIN.fullmatch(text))


def keeps_to(text: str, facts: str) -> bool:
    """It brings in no type, figure or kind of event of its own."""
    kinds = (types_in, figures_in, _events_in)
    return is_plain(text) and all(found(text) <= found(facts) for found in kinds)


def figures_in(text: str) -> set[int]:
    spelled = {_SPELLED[word] for word in re.findall(r"\w+", text.casefold()) if word in _SPELLED}
    return spelled | {int(digits.replace(",", "")) for digits in _FIGURE.findall(text)}


def types_in(text: str) -> set[str]:
    return {_TYPE_CALLED[called] for called in _TYPE_NAME.findall(text.casefold())}


def _events_in(text: str) -> set[str]:
    return {kind for kind, words in _EVENTS.items() if re.search(rf"(?i)\b({words})\b", text)}
