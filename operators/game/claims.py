"""What a line of a model's wording claims, so that it can be held to the facts."""

import re

from pydantic import JsonValue

from quarkmind.model.game.catalog import TYPES
from quarkmind.operators.game.phrases import number

LONGEST_LINE = 160
"""Of advice, which has to be taken in at a glance."""
LONGEST_REMARK = 360

_TYPE_CALLED = {
    called.casefold(): item.name for item in TYPES.values() for called in (item.label, item.plural)
}
_TYPE_NAME = re.compile(rf"\b({'|'.join(sorted(_TYPE_CALLED, key=len, reverse=True))})\b")
_SPELLED = {number(count): count for count in range(2, 11)}
_FIGURE = re.compile(rf"\d+(?:,\d{{3}})*|\b(?:{'|'.join(_SPELLED)})\b")
_COUNT = re.compile(rf"({_FIGURE.pattern}) {_TYPE_NAME.pattern}")
_PLAIN = re.compile(r"[\w ,.!?:;'’\"()/+%–—-]+")
_EVENTS = {
    "result": r"w[io]ns?|victor\w+|defeat\w*|gg|surrender\w*|resign\w*",
    "fight": r"attack\w*|battles?|fight\w*|raid\w*|ambush\w*|rush\w*|skirmish\w*",
    "loss": r"los[et]|loss\w*|losing|kill\w*|destroy\w*|die[sd]?|dead|wiped",
    "expansion": r"expan[ds]\w*",
    "block": r"block\w*",
}


def line_schema(longest: int) -> JsonValue:
    return {"type": "string", "maxLength": longest}


def is_plain(text: str, longest: int = LONGEST_LINE) -> bool:
    return len(text) <= longest and "//" not in text and bool(_PLAIN.fullmatch(text))


def keeps_to(text: str, facts: str) -> bool:
    """It brings in no type or kind of event of its own, and its figures mean what they meant.

    That is, they come in the order of the facts, and each count stands before its own type.
    """
    given = iter(_figures(facts))
    return (
        is_plain(text, LONGEST_REMARK)
        and all(found(text) <= found(facts) for found in (types_in, _counts_in, _events_in))
        and all(figure in given for figure in _figures(text))
    )


def covers(text: str, facts: str) -> bool:
    """It leaves out no type or figure of the facts, and is long enough to have said the rest."""
    complete = all(found(facts) <= found(text) for found in (types_in, figures_in))
    return complete and 2 * len(text) >= len(facts)


def figures_in(text: str) -> set[int]:
    return set(_figures(text))


def _figures(text: str) -> list[int]:
    return [_value(figure) for figure in _FIGURE.findall(text.casefold())]


def _value(figure: str) -> int:
    return _SPELLED.get(figure) or int(figure.replace(",", ""))


def _counts_in(text: str) -> set[tuple[int, str]]:
    return {(_value(n), _TYPE_CALLED[called]) for n, called in _COUNT.findall(text.casefold())}


def types_in(text: str) -> set[str]:
    return {_TYPE_CALLED[called] for called in _TYPE_NAME.findall(text.casefold())}


def _events_in(text: str) -> set[str]:
    return {kind for kind, words in _EVENTS.items() if re.search(rf"(?i)\b({words})\b", text)}
