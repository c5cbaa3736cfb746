"""What waits for a decision, the decisions in flight, and those lately made."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

from quarkmind.model.chat.decisions import Intent, Lack, Need
from quarkmind.model.durable import Burst, Pending, Uses
from quarkmind.model.llm import Failure
from quarkmind.model.record import MINUTE, Record
from quarkmind.model.table import Table
from quarkmind.operators.chat.history.lines import LINE_TIMES, Line, line_copies
from quarkmind.operators.chat.membership import Membership
from quarkmind.operators.durable.rate_limit import RateLimit
from quarkmind.operators.durable.request_reply import Requests
from quarkmind.operators.tables.rules import PER_CHANNEL, About, Times


class Decision(Record):
    """A decision that the mind has been asked for."""

    id: str
    character: str
    channel: str
    asked: tuple[Line, ...]
    need: Need | None
    """What moved it, if nobody asked."""
    help_desk: bool = False
    targets: tuple[str, ...]
    expires: int | None
    cut: tuple[int, ...] = ()
    """Checksums of the words that were edited out of its channel while it was being made."""

    @property
    def name(self) -> str:
        return f"{self.channel}/{self.character}"


@dataclass(slots=True)
class Wake:
    """Restraint allows a decision: about these messages, or else for this need."""

    member: Membership
    channel: str
    asked: tuple[Line, ...] = ()
    need: Need | None = None
    help_desk: bool = False


@dataclass(slots=True)
class Proposal:
    """The mind wants to act."""

    member: Membership
    decision: Decision
    intent: Intent


@dataclass(slots=True)
class Unanswered:
    """These messages will get no answer, through no choice of the character's."""

    member: Membership
    channel: str
    asked: tuple[Line, ...]
    expires: int | None = None


@dataclass(slots=True)
class Stumped:
    """It has no sourced answer to a decision's question."""

    member: Membership
    decision: Decision
    lack: Lack | None
    """None if its model failed, which says nothing of its knowledge."""


@dataclass(slots=True)
class ModelFailed:
    member: Membership
    failure: Failure


@dataclass(slots=True)
class Closed:
    """A decision is over, whatever came of it."""

    member: Membership
    channel: str


@dataclass(frozen=True)
class Decisions:
    # Both by channel/character. They hold copies, so that a flood cannot push a line out.
    bursts: Annotated[
        Table[Burst[Line]],
        replace(line_copies("items", "message that awaits an answer"), drop_empty=True),
        PER_CHANNEL,
        Times(past=(*LINE_TIMES.past, "since")),
    ]
    decisions: Annotated[
        Table[Pending[Decision]],
        line_copies("request.asked", "message that awaits an answer"),
        PER_CHANNEL,
        replace(LINE_TIMES, ahead=("expires",)),
    ]
    answers: Annotated[  # by character
        Table[Uses],
        About(within="uses.tags", of=str, called="when it last answered you"),
        Times(reset=True),
    ]

    @cached_property
    def in_flight(self) -> Requests[Decision]:
        return Requests(self.decisions)

    @cached_property
    def rate(self) -> RateLimit:
        return RateLimit(self.answers, per=MINUTE)

    def answer_slot(self, member: Membership, person: str, at: int) -> int:
        """When the rate limits next allow an answer to this person. Decisions in flight count."""
        limits, next_slot = member.character.restraint, self.rate.next_slot
        answering = [d for d in self.in_flight.all() if d.character == member.key and not d.need]
        theirs = sum(any(line.author == person for line in one.asked) for one in answering)
        return max(
            next_slot(member.key, at, limits.answers_per_minute, reserved=len(answering)),
            next_slot(member.key, at, limits.answers_per_person, person, reserved=theirs),
        )
