"""The decisions that the mind is working on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

from reactivex import compose

from quarkmind.model.chat.action_kinds import WAIT
from quarkmind.model.chat.audience import joined
from quarkmind.model.chat.decisions import Intent, Observation
from quarkmind.model.durable import Pending
from quarkmind.model.knowledge.records import Found
from quarkmind.model.llm import ERASED, Failure, ModelRequest, Usage
from quarkmind.model.mind.records import ToolSpec, ToolUse
from quarkmind.model.provenance import Edit
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.mind.memory.tables import Memory
from quarkmind.operators.stage import Operator, stage
from quarkmind.operators.tables.rules import IN_A_REQUEST, Times, Words
from quarkmind.operators.tables.upkeep import Amended, when_amended


class ToolProgress(Record):
    """How far a decision that has tools has come."""

    plain: ModelRequest
    """Its request as it would be without tools."""
    offered: tuple[ToolSpec, ...] = ()
    done: tuple[ToolUse, ...] = ()
    waiting: ToolUse | None = None
    usage: Usage = Usage()
    """Of its model calls so far."""


class Citation(Record):
    """Passages of one section, as a prompt shows them under one number."""

    title: str
    link: str = ""
    text: str


class InFlight(Record):
    observation: Observation
    edited: bool = False
    """Whether it holds words that were since edited out, so that nothing is to be noted from it."""
    searches: tuple[str, ...] = ()
    """What a model would search its library for."""

    def after_edit(self, edit: Edit) -> Self:
        """The decision goes on, as its call may be paid for."""
        seen = self.observation
        seen = seen.but(topic=edit.text) if edit.id in seen.asked else seen
        return self.but(edited=self.edited or not edit.adds_only, observation=seen)


class Question(InFlight):
    """A decision that has been put to the model."""

    request: ModelRequest
    citations: tuple[Citation, ...] = ()
    """Numbered from 1."""
    covered: bool = False
    """Whether they cover the question, as far as search can tell."""
    needs_source: bool = False
    """Whether an answer without one shows a gap in its knowledge."""
    scope: str = ""
    """That of the lines and posts that its prompt recalls."""
    thoughts: tuple[Memory, ...] = ()
    """The observations and insights in its prompt."""
    tools: ToolProgress | None = None

    @property
    def whole_scope(self) -> str:
        return joined((self.scope, *(thought.scope for thought in self.thoughts)))


class Consultation(InFlight):
    """A decision that waits for what to search for, for vectors, and then for passages."""

    is_small_talk: bool = False


@dataclass(slots=True)
class Briefed:
    """An observation, with what its character's library has on it if that was searched."""

    consultation: Consultation
    found: Found | None = None


def asked_by(seen: Observation) -> dict[str, Any]:
    """The fields of a decision's requests that say who pays and which model answers."""
    persona = seen.persona
    payer = {"account": seen.character, "budget": persona.budget}
    return {"model": persona.model, "settings": persona.llm, **payer}


def do_nothing(seen: Observation, failure: Failure | None = None) -> Intent:
    """An intent that only frees the channel for the next decision."""
    return Intent(
        at=seen.at,
        decision=seen.id,
        character=seen.character,
        channel=seen.channel.id,
        kind=WAIT,
        failure=failure,
    )


_WORDS = Words(within="request", called=IN_A_REQUEST, edit=InFlight.after_edit)
_TIMES = Times(ahead=("expires",))


@dataclass(frozen=True)
class Questions:
    searches: Annotated[  # by decision
        Table[Pending[Consultation]],
        replace(_WORDS, of=lambda one: one.observation.sources),
        _TIMES,
    ]
    questions: Annotated[  # by request
        Table[Pending[Question]], replace(_WORDS, of=lambda one: one.request.sources), _TIMES
    ]


@stage(emits=Intent)
def give_up_erased(tables: Questions) -> Operator:
    """A decision that is erased on its way still gets its one intent."""

    def give_up(erased: Amended[Any]) -> Iterator[Intent]:
        if erased.new is None:
            yield do_nothing(erased.old.request.observation, ERASED)

    return compose(when_amended(tables.searches, give_up), when_amended(tables.questions, give_up))
