"""The forms of a decision's answer: its schemas, and what the built-in responder says."""

import json
import zlib

from pydantic import JsonValue

from quarkmind.model.chat.action_kinds import ACTION_KINDS, WAIT
from quarkmind.model.chat.decisions import Observation
from quarkmind.model.knowledge.records import Passage
from quarkmind.model.wording import shorten
from quarkmind.model.words import terms
from quarkmind.operators.mind.deciding.taught import TAUGHT_ORIGIN
from quarkmind.operators.prompting import object_schema

NO_TARGET = "none"

_LONGEST_IN_A_SCHEMA = 1900  # llama.cpp cannot turn a higher maxLength into a grammar
_NOT_COVERED = "I can't find that in my pages."
_POINTER = "This may help, though I can't be sure that it answers you."
_REVERSING = frozenset(
    terms(
        "undo revert reverse restore recover cancel prevent avoid stop disable without accidentally"
    )
)


def hosted_schema(cites: bool) -> dict[str, JsonValue]:
    """It holds no id and no setting, so a provider compiles it once."""
    text: dict[str, JsonValue] = {"type": "string"}
    return _schema([*ACTION_KINDS], text, text, cites and {"items": {"type": "integer"}}, text)


def local_schema(seen: Observation, longest: int, citations: int) -> dict[str, JsonValue]:
    """A small model needs the choices spelled out."""
    actions = [name for name, kind in ACTION_KINDS.items() if seen.targets or not kind.targeted]
    numbers: list[JsonValue] = [*range(1, citations + 1)]
    return _schema(
        ["reply"] if seen.help_desk else actions,
        {"type": "string", "enum": [*reversed(seen.targets), NO_TARGET]},
        {"type": "string", **({"maxLength": longest} if longest <= _LONGEST_IN_A_SCHEMA else {})},
        citations > 0 and {"items": {"type": "integer", "enum": numbers}, "maxItems": 3},
        {"type": "string", "maxLength": 200},
    )


def _schema(
    actions: list[str],
    target: JsonValue,
    text: JsonValue,
    sources: dict[str, JsonValue] | bool,
    remember: JsonValue,
) -> dict[str, JsonValue]:
    action: JsonValue = {"type": "string", "enum": [*actions, WAIT]}
    fields = {"action": action, "target": target, "text": text}
    if isinstance(sources, dict):
        fields["sources"] = {"type": "array", **sources}
    return object_schema(fields | {"remember": remember})


def stock_answer(seen: Observation, best: Passage | None, uncovered: bool, opening: str) -> str:
    """The best passage or its page, if there is one, and otherwise one of the file's lines."""
    stock = seen.persona.stock
    # In turn, so that no line comes twice running; each server starts somewhere else.
    server, _, number = seen.id.rpartition("/")
    turn = zlib.crc32(server.encode()) + int(number)
    answer: tuple[object, ...] = (WAIT, NO_TARGET, "")
    if best:
        text = _as_quotation(best.text, seen.persona.longest_post)
        answer = ("reply", seen.asked[-1], text if _may_quote(seen, best) else _POINTER, [1])
    elif seen.direct:
        line = _NOT_COVERED if uncovered else opening + stock.replies[turn % len(stock.replies)]
        answer = ("reply", seen.direct[-1], line)
    elif seen.need:
        answer = ("send", NO_TARGET, stock.openers[turn % len(stock.openers)])
    return json.dumps(dict(zip(("action", "target", "text", "sources"), answer, strict=False)))


def _may_quote(seen: Observation, passage: Passage) -> bool:
    """Words cannot tell an answer from its opposite, so it quotes only to someone who asked it.

    A taught fact is one sentence, with no page to point to.
    """
    reverses = _REVERSING.intersection(terms(seen.topic)) - {*terms(passage.with_heading)}
    return not reverses and (bool(seen.direct) or passage.origin == TAUGHT_ORIGIN)


def _as_quotation(text: str, longest: int) -> str:
    text = shorten(text, longest)
    text += "\n```" * (text.count("```") % 2)
    return "\n".join(f"> {line}" for line in text.split("\n"))
