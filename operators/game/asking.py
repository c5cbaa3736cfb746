"""Asks the model without ever waiting for it. Any voice in a game can use this."""

from collections.abc import Iterator

from reactivex import compose

from quarkmind.model.game.advice import Question
from quarkmind.model.llm import GameReply, ModelRequest
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.flow.stage import Operator, on
from quarkmind.operators.game.lifecycle import Look


class Ask(Record):
    request: ModelRequest
    question: Question
    loop: int


class Hurry(Record):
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


def ask_model(questions: Table[Question]) -> Operator:
    """Publish each request, and answer it by its reply or its deadline, whichever is first.

    Keyed by player, on the game clock. Keeps the unanswered questions. A late reply is dropped.
    """

    def ask(new: Ask) -> Iterator[Record]:
        for name, earlier in questions.items():
            if (earlier.game, earlier.purpose) == (new.question.game, new.question.purpose):
                yield from give_up(Hurry(id=name, loop=new.loop))
        questions[new.request.id] = new.question
        yield new.request

    def receive(reply: GameReply) -> Iterator[Record]:
        if question := questions.pop(reply.id, None):
            slow = reply.failure is not None and reply.failure.kind in ("expired", "timeout")
            yield Answer(id=reply.id, question=question, reply=reply, on_time=not slow)

    def give_up(hurry: Hurry) -> Iterator[Record]:
        if question := questions.pop(hurry.id, None):
            on_time = False if hurry.loop > question.due else None
            yield Answer(id=hurry.id, question=question, reply=None, on_time=on_time)

    def expire(look: Look) -> Iterator[Record]:
        for name, question in questions.items() if questions else ():
            if question.game == look.game.id and question.due < look.frame.loop:
                yield from give_up(Hurry(id=name, loop=look.frame.loop))
        yield look

    return compose(on(Look, expire), on(Hurry, give_up), on(Ask, ask), on(GameReply, receive))
