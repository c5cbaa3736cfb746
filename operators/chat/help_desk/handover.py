"""Calls people to a question that the character cannot answer."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from quarkmind.model.chat.access import lists
from quarkmind.model.chat.decisions import Action, Refusal
from quarkmind.model.durable import Uses
from quarkmind.model.record import HOUR
from quarkmind.model.table import Table
from quarkmind.operators.chat.help_desk.gaps import ForPeople
from quarkmind.operators.chat.help_desk.offering import against_helping
from quarkmind.operators.chat.help_desk.tables import CALL_FOR_PEOPLE
from quarkmind.operators.chat.history.tables import History
from quarkmind.operators.chat.membership import Members
from quarkmind.operators.chat.restraint import Objection
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.durable.rate_limit import RateLimit
from quarkmind.operators.stage import Operator, on, stage
from quarkmind.operators.tables.rules import About, Times

_NO_ANSWER = f"I have no answer to this. {CALL_FOR_PEOPLE}"
_BAD_ANSWER = f"My answer to this did not help. {CALL_FOR_PEOPLE}"


@dataclass(frozen=True)
class HandoverTables:
    help_pings: Annotated[  # by role, which several characters may share
        Table[Uses],
        About(within="uses.tags", of=str, called="when it last called staff to your question"),
        Times(reset=True),
    ]


@stage(emits=(Action, Refusal))
def hand_over(tables: HandoverTables, members: Members, history: History, clock: Clock) -> Operator:
    """Reply to such a question in a `help_in` channel with a ping of `help_role`.

    Keyed by server, on its clock. Keeps the last hour's pings. No model writes the reply.
    """
    pings = RateLimit(tables.help_pings, per=HOUR)

    def objections(wanted: ForPeople, role: str, at: int) -> Iterator[Objection]:
        member, question = wanted.member, wanted.asked[0]
        yield from against_helping(member, history.channels[wanted.channel], wanted.asked, at)
        if pings.next_slot(role, at, 1, question.author) > at:
            yield Objection("governor", "the limit is once an hour for one person")
        if pings.next_slot(role, at, most := member.character.help_pings_per_hour) > at:
            yield Objection("governor", f"the limit is {most} an hour")

    def call(wanted: ForPeople) -> Iterator[Action | Refusal]:
        member, channel, question, at = wanted.member, wanted.channel, wanted.asked[0], clock.now()
        role, place = member.character.help_role, history.channels[channel].place
        if not (role and question.human and lists(member.character.help_in, place)):
            return
        if objection := next(objections(wanted, role, at), None):
            reason = f"it has no good answer, and did not ping its help role: {objection.reason}"
            yield Objection("help desk", reason).refusal(member, channel, at, wanted.asked)
            return
        pings.use(role, at, (question.author,))
        sources = tuple(line.source for line in wanted.asked)
        members.expect_echo(channel, member, sources, at)
        yield member.stock_action(
            f"handover-{question.id}",
            at,
            at + HOUR,
            kind="reply",
            channel=channel,
            parent=place.parent,
            target=question.id,
            text=_BAD_ANSWER if wanted.disliked else _NO_ANSWER,
            role=role,
            sources=sources,
        )

    return on(ForPeople, call)
