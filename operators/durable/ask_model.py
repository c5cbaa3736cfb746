"""Asks a model about a record, and keeps the record until the pool's one reply."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from operator import attrgetter
from typing import Any, Generic, TypeVar

from pydantic import BaseModel
from reactivex import compose

from quarkmind.model.character import Budget
from quarkmind.model.durable import Pending
from quarkmind.model.errors import WiringError
from quarkmind.model.llm import (
    ASK,
    EXPIRED,
    NO_MODEL,
    STOCK,
    Failure,
    ModelReply,
    ModelRequest,
    Priority,
    PromptPart,
)
from quarkmind.model.provenance import sources_in
from quarkmind.model.record import Record
from quarkmind.model.table import Table, owner_of, scanned
from quarkmind.operators.durable.common import EVENT_TIME, At, By, T, need_functions
from quarkmind.operators.durable.request_reply import Requests
from quarkmind.operators.prompting import MalformedAnswer, read_answer, schema_of
from quarkmind.operators.stage import Kinds, Operator, as_tuple, before, declare

A = TypeVar("A")
R = TypeVar("R", bound=Record)

LONGEST_PROMPT = 500_000
"""In bytes of JSON. A request must fit in a record, or it would never reach the pool."""
_TOO_LONG = Failure(kind="refused", detail=f"the prompt is over {LONGEST_PROMPT:,} bytes")


@dataclass(slots=True)
class Answered(Generic[T, A]):
    """The one outcome of asking about a record."""

    record: T
    answer: A | None
    failure: Failure | None
    """Why there is no answer."""
    reply: ModelReply | None = None
    """With the text as it came, the model and the cost. None if the wait ended first."""


class Asking(Requests[T]):
    """For a stage that writes its own requests, or asks again in the light of an answer."""

    def ask(
        self, record: T, request: ModelRequest, name: str | None = None, until: int | None = None
    ) -> ModelRequest:
        """Keep the record, by default under the request's id. The stage yields what this gives."""
        self.open(name or request.id, record, until)
        return request.but(asker=owner_of(scanned(self.table).name))

    def answers(
        self,
        shape: type[BaseModel] | None = None,
        named: By[ModelReply] = attrgetter("id"),
        matches: Callable[[T, ModelReply], bool] = lambda *_: True,
    ) -> Operator:
        """Replace each reply with `Answered`, or emit one at its deadline. Other replies pass on.

        With no `shape` the answer is the text, which may be the built-in responder's.
        """

        def outcome(record: T, reply: ModelReply | None) -> Answered[T, Any]:
            if reply is None:
                return Answered(record, None, EXPIRED)
            return Answered(record, *read_reply(reply, shape), reply)

        steps = self._end_waits(ModelReply, named, matches, outcome)
        return declare("ask_model", steps, (Answered, ModelReply), self)


def read_reply(reply: ModelReply, shape: type[BaseModel] | None) -> tuple[Any, Failure | None]:
    """A model's answer in this shape, or why there is none."""
    if reply.failure:
        return None, reply.failure
    if shape is None:
        return reply.text, None
    if reply.model == STOCK:
        return None, NO_MODEL
    try:
        return read_answer(reply.text, shape), None
    except MalformedAnswer as problem:
        return None, Failure(kind="malformed", detail=str(problem))


def ask_model(
    kind: Kinds[R],
    table: Table[Pending[R]],
    *,
    prompt: Callable[[R], str],
    answer: type[BaseModel],
    system: str = "",
    model: str | None = None,
    priority: Priority = Priority.UNPROMPTED,
    budget: Budget | None = None,
    max_tokens: int = 1000,
    at: At[R] = EVENT_TIME,
) -> Operator:
    """Ask a model about each record, and emit exactly one `Answered` for it. Records pass on.

    The processor's name is the account that pays. Answers come in the order in which they finish.
    """
    need_functions("ask_model", prompt=prompt)
    if not all(issubclass(one, Record) for one in as_tuple(kind)):
        raise WiringError("ask_model keeps what it asks about: make a `Record` of it first")
    if not (isinstance(answer, type) and issubclass(answer, BaseModel)):
        raise WiringError("ask_model: `answer` is the `Record` class to parse")
    asking, schema = Asking(table), schema_of(answer)
    preamble = (PromptPart(role="system", content=system),) if system else ()

    def name_for(record: R) -> str:
        """The same at every run, and another for each of several equal records."""
        digest = hashlib.blake2b(record.to_json(), digest_size=8).hexdigest()
        names = (f"{scanned(table).name}/{digest}-{number}" for number in count())
        return next(name for name in names if name not in table)

    def ask(record: R) -> Iterator[ModelRequest | Answered[R, Any]]:
        request = ModelRequest(
            at=at(record),
            id=name_for(record),
            purpose=ASK,
            priority=priority,
            account=owner_of(scanned(table).name),
            budget=budget or Budget(),
            model=model,
            prompt=(*preamble, PromptPart(role="user", content=prompt(record))),
            answer_schema=schema,
            tell_schema=True,
            max_tokens=max_tokens,
            stock="{}",
            sources=sources_in(record),
        )
        too_long = len(request.to_json()) > LONGEST_PROMPT
        yield Answered(record, None, _TOO_LONG) if too_long else asking.ask(record, request)

    steps = compose(before(kind, ask), asking.answers(answer))
    return declare("ask_model", steps, (ModelRequest, Answered), table)
