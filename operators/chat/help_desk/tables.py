"""The questions that the help desk follows."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, ClassVar, Literal

from quarkmind.model.chat.decisions import Refusal
from quarkmind.model.durable import Due, Timer
from quarkmind.model.record import MINUTE, Record
from quarkmind.model.table import Table
from quarkmind.operators.chat.history.lines import Line
from quarkmind.operators.chat.history.tables import History
from quarkmind.operators.chat.membership import Membership
from quarkmind.operators.chat.restraint import Objection
from quarkmind.operators.durable.timers import Timers
from quarkmind.operators.tables.rules import PER_CHANNEL, About, InPlace, Times

_MOST_QUESTIONS = 30
CALL_FOR_PEOPLE = "Could one of you take a look?"
CATCHING_UP = MINUTE
"""How long a question waits on after an outage, as its answer may be just behind it."""
TAKEN_UP = Objection("help desk", "someone took the question up")
SOLVED = Objection("help desk", "the question was solved")
"""The reasons for a silence where it was not needed."""


class HelpQuestion(Record):
    """It holds ids only. The words are in history."""

    at: int
    author: str
    messages: tuple[str, ...]
    """The question, and what its author added while it waited."""
    state: Literal["waiting", "offered", "taken"] = "waiting"
    """`offered`: its wait is over. `taken`: someone else has taken it up."""
    answers: tuple[str, ...] = ()
    """The latest messages that people gave in answer."""
    by_staff: tuple[str, ...] = ()
    """The first that staff gave in answer, but for greetings and questions back."""


class HelpChannel(Record):
    """The latest questions in a channel or a thread, until each is solved."""

    wide: ClassVar[bool] = True

    questions: tuple[HelpQuestion, ...]


class HelpDue(Due):
    """The timer of a question that is left to people."""

    character: str
    channel: str
    message: str


@dataclass(frozen=True)
class HelpDesk:
    help: Annotated[  # by channel/character
        Table[HelpChannel],
        About(
            within="questions",
            of=lambda one: one.author,
            called="that you asked in a help channel",
            drop_empty=True,
        ),
        PER_CHANNEL,
        Times(),
    ]
    help_timers: Annotated[  # by character/message
        Table[Timer[HelpDue]], InPlace(of=lambda timer: timer.payload.channel, evict=True), Times()
    ]

    @cached_property
    def timers(self) -> Timers[HelpDue]:
        return Timers(self.help_timers, HelpDue)

    def questions(self, channel: str, character: str) -> tuple[HelpQuestion, ...]:
        row = self.help.get(f"{channel}/{character}")
        return row.questions if row else ()

    def find(self, channel: str, character: str, message: str) -> HelpQuestion | None:
        found = (q for q in self.questions(channel, character) if q.messages[0] == message)
        return next(found, None)

    def put(self, channel: str, character: str, question: HelpQuestion, keep: bool = True) -> None:
        """Add or replace a question, or drop it. One that no longer waits loses its timer."""
        name, first = f"{channel}/{character}", question.messages[0]
        if not keep or question.state != "waiting":
            self.timers.cancel(f"{character}/{first}")
        others = [q for q in self.questions(channel, character) if q.messages[0] != first]
        if questions := sorted(others + [question] * keep, key=lambda q: q.at)[-_MOST_QUESTIONS:]:
            self.help[name] = HelpChannel(questions=tuple(questions))
        else:
            self.help.pop(name, None)

    def wait(self, member: Membership, channel: str, message: str, until: int) -> None:
        due = HelpDue(character=member.key, channel=channel, message=message)
        self.timers.set(f"{member.key}/{message}", until, due)


def held_lines(history: History, channel: str, messages: Iterable[str]) -> tuple[Line, ...]:
    """Those that history still holds, as they now read."""
    found = (history.find(channel, message) for message in messages)
    return tuple(line for line in found if line and line.attention)


def silence(
    objection: Objection, member: Membership, channel: str, question: HelpQuestion, at: int
) -> Refusal:
    return objection.refusal(member, channel, at).but(messages=question.messages)
