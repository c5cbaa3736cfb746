"""Asks the model without ever waiting for it. Coaching, advisory and commentary all do it here."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel, JsonValue
from reactivex import compose
from reactivex import operators as ops

from quarkmind.model.durable import Pending
from quarkmind.model.game.advice import Advisory, Commentary
from quarkmind.model.game.clock import loops, milliseconds
from quarkmind.model.game.moments import Tier
from quarkmind.model.llm import ModelReply, ModelRequest, Priority, PromptPart
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.durable.ask_model import Answered, Asking, read_reply
from quarkmind.operators.game.analysis import Ended, FrameAnalysis
from quarkmind.operators.stage import Operator, before, branch, on, stage

Shape = TypeVar("Shape", bound=BaseModel)

URGENCY: Mapping[Tier | None, tuple[int, Priority]] = {
    "crisis": (loops(2), Priority.CRISIS),
    "strategic": (loops(5), Priority.ANSWER),
    "economic": (loops(5), Priority.ANSWER),
    None: (loops(5), Priority.BACKGROUND),
}
"""How many loops an answer may take, and its place in the queue. Commentary has no tier."""


class Question(Record):
    """A request to the model that is still unanswered."""

    id: str
    game: str
    purpose: str
    speaker: str = ""
    """The trust row of the agent that asks."""
    draft: Advisory | Commentary | None = None
    """What goes out unless the model words it better. Advice waits in its commitment."""
    due: int
    """The last loop at which its answer is of use."""


@dataclass(frozen=True)
class QuestionTables:
    questions: Table[Pending[Question]]


class Ask(Record):
    request: ModelRequest
    question: Question
    loop: int


class StopWaiting(Record):
    """This question's answer is needed now, or not at all."""

    id: str
    loop: int


class Answer(Record):
    """Exactly one for each question, in the order of asking within a game and purpose."""

    question: Question
    reply: ModelReply | None
    on_time: bool | None
    """None when the wait was cut short, which says nothing about the model's speed."""

    def read(self, shape: type[Shape]) -> Shape | None:
        """What a model said, if one answered in time and in this shape."""
        answer: Shape | None = read_reply(self.reply, shape)[0] if self.reply else None
        return answer


def question(
    analysis: FrameAnalysis,
    name: str,
    *,
    purpose: str,
    speaker: str,
    tier: Tier | None,
    prompt: tuple[str, str],
    schema: dict[str, JsonValue],
    stock: Mapping[str, str],
    draft: Advisory | Commentary | None = None,
) -> Ask:
    """`prompt` is who the speaker is, then the situation."""
    frame, (patience, priority) = analysis.frame, URGENCY[tier]
    return Ask(
        loop=frame.loop,
        question=Question(
            id=name,
            game=frame.game,
            purpose=purpose,
            speaker=speaker,
            draft=draft,
            due=frame.loop + patience,
        ),
        request=ModelRequest(
            at=frame.at,
            id=name,
            purpose=purpose,
            priority=priority,
            account="coach",
            prompt=(
                PromptPart(role="system", content=prompt[0]),
                PromptPart(role="user", content=prompt[1]),
            ),
            answer_schema=schema,
            max_tokens=160 if draft else 100,
            quick=True,
            stock=json.dumps(stock),
            expires=frame.at + milliseconds(patience) if analysis.game.setup.live else None,
        ),
    )


@stage(emits=Answer)
def give_up_questions(tables: QuestionTables) -> Operator:
    """Answer a question without the model once its time is up, or its game is over.

    Keyed by player, on the game clock. A late reply is dropped.
    """

    def expire(analysis: FrameAnalysis) -> Iterator[Answer]:
        frame = analysis.frame
        return _give_up(tables, lambda q: q.game == frame.game and q.due < frame.loop, frame.loop)

    def close(ended: Ended) -> Iterator[Answer]:
        return _give_up(tables, lambda q: q.game == ended.game.id, ended.game.loop)

    return compose(before(FrameAnalysis, expire), before(Ended, close))


@stage(emits=(ModelRequest, Answer))
def ask_questions(tables: QuestionTables) -> Operator:
    """Publish each request, and answer it by its reply. Keeps the unanswered questions."""
    asking = Asking(tables.questions)

    def ask(ask: Ask) -> Iterator[Record]:
        new = ask.question
        yield from _give_up(
            tables, lambda q: (q.game, q.purpose) == (new.game, new.purpose), ask.loop
        )
        yield asking.ask(new, ask.request)

    return compose(
        on(StopWaiting, lambda stop: _give_up(tables, lambda q: q.id == stop.id, stop.loop)),
        on(Ask, ask),
        asking.answers(),
        branch(Answered, ops.map(_answer)),
    )


def _give_up(
    tables: QuestionTables, which: Callable[[Question], bool], loop: int
) -> Iterator[Answer]:
    for late in Asking(tables.questions).abandon(which):
        yield Answer(question=late, reply=None, on_time=False if loop > late.due else None)


def _answer(answered: Answered[Question, str]) -> Answer:
    slow = answered.failure and answered.failure.kind in ("expired", "timeout")
    return Answer(question=answered.record, reply=answered.reply, on_time=not slow)
