"""Asks the model without ever waiting for it. Coaching, advisory and commentary all do it here."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TypeVar

from pydantic import BaseModel, JsonValue
from reactivex import compose

from quarkmind.model.game.advice import Question
from quarkmind.model.game.clock import loops, milliseconds
from quarkmind.model.game.moments import Tier
from quarkmind.model.game.remarks import Advisory, Commentary
from quarkmind.model.llm import STOCK, GameReply, ModelRequest, Priority, PromptPart
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.game.lifecycle import Ended, FrameAnalysis
from quarkmind.operators.prompting.answers import MalformedAnswer, read_answer
from quarkmind.operators.stage import Operator, on

Shape = TypeVar("Shape", bound=BaseModel)

URGENCY: Mapping[Tier | None, tuple[int, Priority]] = {
    "crisis": (loops(2), Priority.CRISIS),
    "strategic": (loops(5), Priority.ANSWER),
    "economic": (loops(5), Priority.ANSWER),
    None: (loops(5), Priority.BACKGROUND),
}
"""How many loops an answer may take, and its place in the queue. Commentary has no tier."""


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

    id: str
    question: Question
    reply: GameReply | None
    on_time: bool | None
    """None when the wait was cut short, which says nothing about the model's speed."""

    def read(self, shape: type[Shape]) -> Shape | None:
        """What a model said, if one answered in time and in this shape."""
        if self.reply and not self.reply.failure and self.reply.model != STOCK:
            with suppress(MalformedAnswer):
                return read_answer(self.reply.text, shape)
        return None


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
            asker="game",
            account="coach",
            prompt=(
                PromptPart(role="system", content=prompt[0]),
                PromptPart(role="user", content=prompt[1]),
            ),
            answer_schema=schema,
            max_tokens=100,
            stock=json.dumps(stock),
            expires=frame.at + milliseconds(patience) if analysis.game.setup.live else None,
        ),
    )


def ask_model(questions: Table[Question]) -> Operator:
    """Publish each request, and answer it by its reply or its deadline, whichever is first.

    Keyed by player, on the game clock. Keeps the unanswered questions. A late reply is dropped.
    """

    def ask(new: Ask) -> Iterator[Record]:
        for name, earlier in questions.items():
            if (earlier.game, earlier.purpose) == (new.question.game, new.question.purpose):
                yield from give_up(StopWaiting(id=name, loop=new.loop))
        questions[new.request.id] = new.question
        yield new.request

    def receive(reply: GameReply) -> Iterator[Record]:
        if question := questions.pop(reply.id, None):
            slow = reply.failure is not None and reply.failure.kind in ("expired", "timeout")
            yield Answer(id=reply.id, question=question, reply=reply, on_time=not slow)

    def give_up(stop: StopWaiting) -> Iterator[Record]:
        if question := questions.pop(stop.id, None):
            on_time = False if stop.loop > question.due else None
            yield Answer(id=stop.id, question=question, reply=None, on_time=on_time)

    def expire(analysis: FrameAnalysis) -> Iterator[Record]:
        for name, question in questions.items() if questions else ():
            if question.game == analysis.game.id and question.due < analysis.frame.loop:
                yield from give_up(StopWaiting(id=name, loop=analysis.frame.loop))
        yield analysis

    def close(ended: Ended) -> Iterator[Record]:
        for name, question in questions.items():
            if question.game == ended.game.id:
                yield from give_up(StopWaiting(id=name, loop=ended.game.loop))
        yield ended

    return compose(
        on(FrameAnalysis, expire),
        on(Ended, close),
        on(StopWaiting, give_up),
        on(Ask, ask),
        on(GameReply, receive),
    )
