"""From the model's answer to an intent."""

import re
from collections.abc import Iterator
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from quarkmind.model.chat.action_kinds import ACTION_KINDS, WAIT, ActionOrWait
from quarkmind.model.chat.audience import joined
from quarkmind.model.chat.decisions import Intent, Observation
from quarkmind.model.llm import STOCK, Failure, ModelReply, ModelRequest, PromptPart
from quarkmind.model.provenance import one_for_each_author
from quarkmind.operators.durable.ask_model import Answered, Asking
from quarkmind.operators.mind.deciding.answer_forms import NO_TARGET
from quarkmind.operators.mind.deciding.citations import cite
from quarkmind.operators.mind.deciding.consulting import lack_of
from quarkmind.operators.mind.deciding.tables import Question, Questions, do_nothing
from quarkmind.operators.mind.memory.remembering import store_memory
from quarkmind.operators.mind.memory.tables import Memories, Memory, scopes_retold
from quarkmind.operators.prompting import MalformedAnswer, read_answer, template
from quarkmind.operators.stage import Operator, on, stage

_REPAIR = template(__package__, "repair.j2")
_LONGEST_POST = 8000
_LONGEST_OBSERVATION = 400


def _numbers(given: object) -> list[int] | None:
    """Models write `[1]`, `["[1]"]` and `"1, 2"`. None of it is worth a repair."""
    return None if given is None else [*map(int, re.findall(r"\b\d{1,2}\b", str(given)))]


class _Choice(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    action: Annotated[ActionOrWait, BeforeValidator(lambda v: str(v).lower())]
    target: str | None = None
    text: str | None = Field(None, max_length=_LONGEST_POST)
    sources: Annotated[list[int] | None, BeforeValidator(_numbers)] = None
    remember: str | None = None


@stage(emits=(Intent, ModelRequest))
def parse_intent(tables: Questions, memories: Memories) -> Operator:
    """Give every question exactly one intent. A malformed answer gets one attempt at repair.

    Keyed by server. Keeps the question again while its repair is out.
    """
    questions = Asking(tables.questions)

    def parse(answered: Answered[Question, str]) -> Iterator[Intent | ModelRequest]:
        question, reply = answered.record, answered.reply
        assert reply is not None  # a question has no deadline: the pool answers each one
        seen = question.observation
        if reply.failure:
            yield do_nothing(seen, reply.failure).but(usage=reply.usage)
            return
        try:
            choice = _read_choice(reply.text, seen)
        except MalformedAnswer as problem:
            yield _repair_or_fail(questions, question, reply, problem)
            return
        choice, cited = _with_sources(choice, question)
        lack = None
        if question.needs_source and not cited and (seen.help_desk or seen.direct):
            cause = "the passages found do not answer it"
            lack = lack_of(question, cause if question.citations else "no passage bears on it")
        if choice.remember and not question.edited:
            _remember(memories, question, choice.remember)
        yield Intent(
            at=seen.at,
            decision=seen.id,
            character=seen.character,
            channel=seen.channel.id,
            kind=choice.action,
            target=choice.target,
            text=choice.text or "",
            usage=reply.usage,
            stock=reply.model == STOCK,
            lack=lack,
            scope=question.whole_scope,
            sources=question.request.sources,
        )

    return on(Answered, parse)


def _with_sources(choice: _Choice, question: Question) -> tuple[_Choice, bool]:
    """And whether it has any. At the help desk it becomes a reply if it has, and else a wait."""
    seen, cited = question.observation, False
    if seen.persona.has_knowledge and choice.text and ACTION_KINDS[choice.action].posts:
        text, cited = cite(choice.text, choice.sources, question)
        choice = choice.model_copy(update={"text": text})
    if seen.help_desk:
        silent = {"action": WAIT, "target": None, "text": ""}
        answer = {"action": "reply", "target": seen.asked[0]}
        choice = choice.model_copy(update=answer if cited else silent)
    return choice, cited


def _remember(memories: Memories, question: Question, text: str) -> None:
    seen = question.observation
    sources = one_for_each_author(question.request.sources, whole=len(seen.shown))
    if sources:
        retold = scopes_retold(text, question.thoughts, (seen.text, seen.earlier))
        memory = Memory(
            kind="observation",
            at=seen.at,
            scope=joined((seen.channel.scope, question.scope, *retold)),
            channel=seen.channel.id,
            text=text[:_LONGEST_OBSERVATION],
            sources=sources,
        )
        store_memory(memories, seen.character, memory, seen.persona.memory_limit)


def _read_choice(answer: str, seen: Observation) -> _Choice:
    choice = read_answer(answer, _Choice)
    if choice.action == WAIT:
        return choice.model_copy(update={"target": None, "text": ""})
    if not choice.text:
        raise MalformedAnswer("text is empty")
    kind = ACTION_KINDS[choice.action]
    if not kind.accepts(choice.text):
        raise MalformedAnswer(f"text must be {kind.text}")
    if not kind.targeted:
        return choice.model_copy(update={"target": None})
    target = (choice.target or NO_TARGET).strip("[]")
    if target in (NO_TARGET, "") and seen.asked:
        target = seen.asked[-1]
    if target not in seen.targets:
        raise MalformedAnswer("target is not the id of a message that you were shown")
    return choice.model_copy(update={"target": target})


def _repair_or_fail(
    questions: Asking[Question], question: Question, reply: ModelReply, problem: MalformedAnswer
) -> Intent | ModelRequest:
    first = question.request
    if first.id != question.observation.id:
        detail = f"the answer was malformed twice: {problem}"
        return do_nothing(question.observation, Failure(kind="malformed", detail=detail)).but(
            usage=reply.usage
        )
    prompt = (
        *first.prompt,
        PromptPart(role="assistant", content=reply.text[:500] or "(nothing)"),
        PromptPart(role="user", content=_REPAIR.render(problem=problem)),
    )
    repair = first.but(id=f"{first.id}/repair", purpose="repair", prompt=prompt)
    return questions.ask(question.but(request=repair), repair)
