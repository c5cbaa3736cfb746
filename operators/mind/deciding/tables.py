"""The decisions that the mind is working on."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

from reactivex import compose

from quarkmind.model.chat.action_kinds import WAIT
from quarkmind.model.chat.decisions import Intent, Observation
from quarkmind.model.durable import Pending
from quarkmind.model.knowledge.records import Found
from quarkmind.model.llm import ERASED, Failure, ModelRequest, Usage
from quarkmind.model.mind.records import ToolSpec, ToolUse
from quarkmind.model.record import Record
from quarkmind.model.table import Table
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


class Question(Record):
    """A decision that has been put to the model."""

    observation: Observation
    request: ModelRequest
    citations: tuple[Citation, ...] = ()
    """Numbered from 1."""
    covered: bool = False
    """Whether they cover the question, as far as search can tell."""
    needs_source: bool = False
    """Whether an answer without one shows a gap in its knowledge."""
    tools: ToolProgress | None = None


class Search(Record):
    """A decision that waits for its question's vector, and then for passages."""

    observation: Observation


@dataclass(slots=True)
class Briefed:
    """An observation, with what its character's library has on it if that was searched."""

    observation: Observation
    found: Found | None = None


@dataclass(slots=True)
class Unanswered:
    """The character's knowledge did not answer what this observation asked."""

    observation: Observation
    reason: str


def failed(seen: Observation, failure: Failure | None) -> Intent:
    """An intent to do nothing, which frees the channel for the next decision."""
    return Intent(
        at=seen.at,
        decision=seen.id,
        character=seen.character,
        channel=seen.channel.id,
        kind=WAIT,
        failure=failure,
    )


def _in_flight(within: str) -> tuple[Words, Times]:
    """An edit leaves it be: its call is paid for, and it is gone with the answer."""
    return Words(within=within, called=IN_A_REQUEST, edit=lambda one, _: one), Times(
        ahead=("expires",)
    )


@dataclass(frozen=True)
class Questions:
    searches: Annotated[Table[Pending[Search]], *_in_flight("request.observation")]  # by decision
    questions: Annotated[Table[Pending[Question]], *_in_flight("request.request")]  # by request


@stage(emits=Intent)
def give_up_erased(tables: Questions) -> Operator:
    """A decision that is erased on its way still gets its one intent."""

    def give_up(erased: Amended[Any]) -> Iterator[Intent]:
        yield failed(erased.old.request.observation, ERASED)

    return compose(when_amended(tables.searches, give_up), when_amended(tables.questions, give_up))
