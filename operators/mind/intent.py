"""From the model's answer to an intent."""

import unicodedata
from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from quarkmind.model.chat.decisions import Intent, Observation
from quarkmind.model.llm import STOCK, Failure, MindReply, PromptPart
from quarkmind.model.mind.memory import PUBLIC, Memory
from quarkmind.model.mind.tables import MindTables, Question
from quarkmind.model.provenance import one_for_each_author
from quarkmind.model.record import Record
from quarkmind.operators.mind.remembering import store_memory
from quarkmind.operators.prompting.answers import MalformedAnswer, read_answer
from quarkmind.operators.prompting.templates import template
from quarkmind.operators.stage import Operator, after

NO_TARGET = "none"

_REPAIR = template(__package__, "repair.j2")
_LONGEST_POST = 8000
_LONGEST_EMOJI = 16
_LONGEST_OBSERVATION = 400


class _Choice(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    action: Annotated[
        Literal["reply", "send", "react", "wait"], BeforeValidator(lambda v: str(v).lower())
    ]
    target: str | None = None
    text: str | None = Field(None, max_length=_LONGEST_POST)
    remember: str | None = None


def parse_intent(tables: MindTables) -> Operator:
    """Give every question exactly one intent. A malformed answer gets one attempt at repair.

    Keyed by server. Keeps the question again while its repair is out.
    """

    def parse(reply: MindReply) -> Iterator[Record]:
        question = tables.questions.pop(reply.id, None)
        if question is None:
            return
        seen = question.observation
        if reply.failure:
            yield failed(seen, reply.failure)
            return
        try:
            choice = _read_choice(reply.text, seen)
        except MalformedAnswer as problem:
            yield _repair_or_fail(tables, question, reply, problem)
            return
        if choice.remember:
            _remember(tables, question, choice.remember)
        yield Intent(
            at=seen.at,
            decision=seen.id,
            character=seen.character,
            channel=seen.channel.id,
            kind=choice.action,
            target=choice.target,
            text=choice.text or "",
            stock=reply.model == STOCK,
            sources=question.request.sources,
        )

    return after(MindReply, parse)


def failed(seen: Observation, failure: Failure) -> Intent:
    return Intent(
        at=seen.at,
        decision=seen.id,
        character=seen.character,
        channel=seen.channel.id,
        kind="wait",
        failure=failure,
    )


def _remember(tables: MindTables, question: Question, text: str) -> None:
    seen = question.observation
    sources = one_for_each_author(question.request.sources, whole=len(seen.shown))
    if sources:
        memory = Memory(
            kind="observation",
            at=seen.at,
            scope=seen.channel.id if seen.channel.confidential else PUBLIC,
            channel=seen.channel.id,
            text=text[:_LONGEST_OBSERVATION],
            sources=sources,
        )
        store_memory(tables, seen.character, memory, seen.persona.memory_limit)


def _read_choice(answer: str, seen: Observation) -> _Choice:
    choice = read_answer(answer, _Choice)
    if choice.action == "wait":
        return choice.model_copy(update={"target": None, "text": ""})
    if not choice.text:
        raise MalformedAnswer("text is empty")
    if choice.action == "send":
        return choice.model_copy(update={"target": None})
    target = (choice.target or NO_TARGET).strip("[]")
    if target in (NO_TARGET, "") and seen.asked:
        target = seen.asked[-1]
    if target not in seen.targets:
        raise MalformedAnswer("target is not the id of a message that you were shown")
    if choice.action == "react" and not _is_emoji(choice.text):
        raise MalformedAnswer("the text of a reaction must be one emoji")
    return choice.model_copy(update={"target": target})


def _is_emoji(text: str) -> bool:
    kinds = [unicodedata.category(letter) for letter in text]
    # Cn: an emoji newer than this Python's tables. Me: the frame of a keycap.
    pictured = any(kind in ("So", "Me", "Cn") for kind in kinds)
    return pictured and len(text) <= _LONGEST_EMOJI and not any(kind[0] in "LZ" for kind in kinds)


def _repair_or_fail(
    tables: MindTables, question: Question, reply: MindReply, problem: MalformedAnswer
) -> Record:
    first = question.request
    if first.id != question.observation.id:
        detail = f"the answer was malformed twice: {problem}"
        return failed(question.observation, Failure(kind="malformed", detail=detail))
    prompt = (
        *first.prompt,
        PromptPart(role="assistant", content=reply.text[:500] or "(nothing)"),
        PromptPart(role="user", content=_REPAIR.render(problem=problem)),
    )
    repair = first.but(id=f"{first.id}/repair", purpose="repair", prompt=prompt)
    tables.questions[repair.id] = question.but(request=repair)
    return repair
