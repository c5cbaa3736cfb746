"""From an observation to a request for a decision."""

import json
import re
import zlib
from collections.abc import Iterator
from functools import lru_cache

from pydantic import JsonValue

from quarkmind.model.chat.action_kinds import ACTION_KINDS, WAIT
from quarkmind.model.chat.decisions import Intent, Need, Observation
from quarkmind.model.llm import ERASED, ModelRequest, Priority, PromptPart
from quarkmind.model.mind.growth import Personality, SignalWindow
from quarkmind.model.mind.tables import Question
from quarkmind.model.provenance import Tombstone
from quarkmind.model.record import DAY
from quarkmind.model.table import Table
from quarkmind.operators.durable.request_reply import Requests
from quarkmind.operators.erasure import is_erased
from quarkmind.operators.mind.intent import NO_TARGET, failed
from quarkmind.operators.mind.profile import present_manner
from quarkmind.operators.mind.recollection import recollect
from quarkmind.operators.mind.remembering import Memories
from quarkmind.operators.prompting.answers import object_schema
from quarkmind.operators.prompting.templates import template
from quarkmind.operators.stage import Operator, on, stage

_CHARACTER = template(__package__, "character.j2")
_DECIDE = template(__package__, "decide.j2")

_URGES: dict[Need | None, str] = {
    "social": "miss having company",
    "curiosity": "are hungry for something new among your interests",
    "expression": "have been quiet for a long time and want to share a thought",
}
_ANSWER_TOKENS = 2500  # room for a reasoning model to think first
_LONGEST_IN_A_SCHEMA = 1900  # llama.cpp cannot turn a higher maxLength into a grammar


@stage(emits=(ModelRequest, Intent))
def ask_for_decision(
    questions: Requests[Question],
    memories: Memories,
    dispositions: Table[Personality],
    signals: Table[SignalWindow],
    tombstones: Table[Tombstone],
) -> Operator:
    """Build the prompt. Its first part is the same on every call, so providers can cache it.

    Keyed by server. Keeps each question until its answer comes.
    """

    def ask(seen: Observation) -> Iterator[ModelRequest | Intent]:
        if is_erased(tombstones, seen.sources):
            yield failed(seen, ERASED)
            return
        persona = seen.persona
        grown, window = dispositions.get(seen.character), signals.get(seen.character)
        system = _introduce(
            persona.name,
            persona.voice,
            persona.interests,
            persona.longest_post,
            present_manner(persona.disposition, grown, window, seen.at // DAY),
        )
        recalled, recalled_from = recollect(memories, seen)
        user = _DECIDE.render(
            seen=seen, recalled=recalled, where=_where(seen), urge=_URGES.get(seen.need)
        )
        request = ModelRequest(
            at=seen.at,
            id=seen.id,
            purpose="decide",
            priority=Priority.ANSWER if seen.asked else Priority.UNPROMPTED,
            asker="mind",
            account=seen.character,
            budget=seen.persona.budget,
            model=seen.persona.model,
            prompt=(
                PromptPart(role="system", content=system),
                PromptPart(role="user", content=user, images=seen.images),
            ),
            answer_schema=_schema(seen),
            max_tokens=_ANSWER_TOKENS,
            stock=_stock_answer(seen),
            expires=seen.expires,
            sources=tuple(dict.fromkeys(seen.sources + recalled_from)),
        )
        questions.open(request.id, Question(observation=seen, request=request))
        yield request

    return on(Observation, ask)


@lru_cache(maxsize=1024)
def _introduce(name: str, voice: str, interests: tuple[str, ...], longest: int, manner: str) -> str:
    return _CHARACTER.render(
        kinds=ACTION_KINDS,
        name=name,
        voice=voice,
        interests=interests,
        longest=longest,
        manner=manner,
    ).rstrip()


def _where(seen: Observation) -> str:
    if seen.channel.kind == "dm":
        return "a private conversation"
    return "#" + re.sub(r"\W+", "-", seen.channel.name)[:40]  # anyone can name a thread


def _schema(seen: Observation) -> dict[str, JsonValue]:
    longest = seen.persona.longest_post
    actions = [name for name, kind in ACTION_KINDS.items() if seen.targets or not kind.targeted]
    fields: dict[str, JsonValue] = {
        "action": {"type": "string", "enum": [*actions, WAIT]},
        "target": {"type": "string", "enum": [*reversed(seen.targets), NO_TARGET]},
        "text": {
            "type": "string",
            **({"maxLength": longest} if longest <= _LONGEST_IN_A_SCHEMA else {}),
        },
        "remember": {"type": "string", "maxLength": 200},
    }
    return object_schema(fields)


def _stock_answer(seen: Observation) -> str:
    stock = seen.persona.stock
    # In turn, so that no line comes twice running; each server starts somewhere else.
    server, _, number = seen.id.rpartition("/")
    turn = zlib.crc32(server.encode()) + int(number)
    if seen.direct:
        answer = ("reply", seen.direct[-1], stock.replies[turn % len(stock.replies)])
    elif seen.need:
        answer = ("send", NO_TARGET, stock.openers[turn % len(stock.openers)])
    else:
        answer = ("wait", NO_TARGET, "")
    return json.dumps(dict(zip(("action", "target", "text"), answer, strict=True)))
