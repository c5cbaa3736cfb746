"""Asks the model without ever waiting for it. Coaching, advisory and commentary all do it here."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from operator import attrgetter
from typing import TypeVar

from pydantic import BaseModel, JsonValue
from reactivex import compose
from reactivex import operators as ops

from quarkmind.model.durable import Pending
from quarkmind.model.game.advice import Question
from quarkmind.model.game.clock import loops, milliseconds
from quarkmind.model.game.moments import Tier
from quarkmind.model.game.remarks import Advisory, Commentary
from quarkmind.model.llm import STOCK, GameReply, ModelRequest, Priority, PromptPart
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.durable.request_reply import Requests, Settled
from quarkmind.operators.game.lifecycle import Ended, FrameAnalysis
from quarkmind.operators.prompting.answers import MalformedAnswer, read_answer
from quarkmind.operators.stage import Operator, branch, on, stage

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
            asker="game",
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


@stage(emits=(ModelRequest, Answer, FrameAnalysis, Ended))
def ask_model(questions: Table[Pending[Question]]) -> Operator:
    """Publish each request, and answer it by its reply or its deadline, whichever is first.

    Keyed by player, on the game clock. Keeps the unanswered questions. A late reply is dropped.
    """
    requests = Requests(questions)

    def give_up(which: Callable[[Question], bool], loop: int) -> Iterator[Record]:
        for late in requests.abandon(which):
            yield Answer(question=late, reply=None, on_time=False if loop > late.due else None)

    def ask(ask: Ask) -> Iterator[Record]:
        new = ask.question
        yield from give_up(lambda q: (q.game, q.purpose) == (new.game, new.purpose), ask.loop)
        requests.open(new.id, new)
        yield ask.request

    def expire(analysis: FrameAnalysis) -> Iterator[Record]:
        frame = analysis.frame
        yield from give_up(lambda q: q.game == frame.game and q.due < frame.loop, frame.loop)
        yield analysis

    def close(ended: Ended) -> Iterator[Record]:
        yield from give_up(lambda q: q.game == ended.game.id, ended.game.loop)
        yield ended

    return compose(
        on(FrameAnalysis, expire),
        on(Ended, close),
        on(StopWaiting, lambda stop: give_up(lambda q: q.id == stop.id, stop.loop)),
        on(Ask, ask),
        requests.settle(GameReply, answers=attrgetter("id")),
        branch(Settled, ops.map(_answer)),
    )


def _answer(settled: Settled[Question, GameReply]) -> Answer:
    reply = settled.reply
    slow = reply is None or (reply.failure and reply.failure.kind in ("expired", "timeout"))
    return Answer(question=settled.request, reply=reply, on_time=not slow)
