"""Offers the character the questions that have waited too long."""

from collections.abc import Iterator, Sequence

from reactivex import compose

from quarkmind.model.chat.access import lists
from quarkmind.model.chat.decisions import Refusal
from quarkmind.model.record import HOUR, SECOND
from quarkmind.operators.chat.deciding.tables import Closed, Decisions, Proposal, Wake
from quarkmind.operators.chat.help_desk.tables import (
    CATCHING_UP,
    SOLVED,
    TAKEN_UP,
    HelpDesk,
    HelpDue,
    held_lines,
    silence,
)
from quarkmind.operators.chat.history.lines import Line
from quarkmind.operators.chat.history.tables import Channel, History
from quarkmind.operators.chat.membership import Members, Membership
from quarkmind.operators.chat.restraint import Objection, against_answering
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.stage import Operator, on, stage

_TOO_OLD, _BUSY = 6 * HOUR, 15 * SECOND

_GONE = Objection("help desk", "the question was deleted, or has left the history it keeps")
_STALE = Objection("stale", "the question is too old to answer")


@stage(emits=(Wake, Refusal))
def offer_help(
    desk: HelpDesk, members: Members, history: History, decisions: Decisions, clock: Clock
) -> Operator:
    """Wake the character for a question whose wait is over, as far as restraint allows.

    Keyed by server, on its clock. The question waits on while any character is deciding in its
    channel, or while the minute's answers are spent.
    """

    def offer(due: HelpDue) -> Iterator[Wake | Refusal]:
        member, channel = members[due.character], due.channel
        if not (question := desk.find(channel, member.key, due.message)):
            return
        asked = held_lines(history, channel, question.messages)
        objection = next(_objections(member, history, due, asked), None)
        until = decisions.answer_slot(member, question.author, due.at)
        if any(one.channel == channel for one in decisions.in_flight.all()):
            until = max(until, due.at + _BUSY, due.until + 1)
        if member.live and due.until - due.at > CATCHING_UP:  # it was down, and has yet to read on
            until = max(until, due.until + CATCHING_UP)
        if until > due.at and not objection:
            desk.wait(member, channel, due.message, until)
            return
        desk.put(channel, member.key, question.but(state="offered"))
        if objection:
            yield silence(objection, member, channel, question, due.at)
        else:
            yield Wake(member, channel, asked, help_desk=True)

    def offer_next(closed: Closed) -> Iterator[Wake | Refusal]:
        """Fed history runs ahead of its answers, and has no later tick for those that waited."""
        member, channel, at = closed.member, closed.channel, clock.now()
        if member.character.help_in and not member.live:
            wait = member.character.help_after_seconds * SECOND
            for question in desk.questions(channel, member.key):
                timer = desk.help_timers.get(f"{member.key}/{question.messages[0]}")
                if timer and question.at + wait < timer.at <= at + _BUSY:
                    yield from offer(timer.payload.but(at=at, until=at))
                    return

    return compose(desk.timers.fire(), on(HelpDue, offer), on(Closed, offer_next))


@stage(emits=(Proposal, Refusal))
def yield_to_people(desk: HelpDesk, clock: Clock) -> Operator:
    """Drop a help-desk answer if its question was taken up or solved while the model thought."""

    def check(proposal: Proposal) -> Iterator[Proposal | Refusal]:
        member, decision = proposal.member, proposal.decision
        if decision.help_desk:
            asked = decision.asked
            question = desk.find(decision.channel, member.key, asked[0].id) if asked else None
            if question is None or question.state == "taken":
                objection = TAKEN_UP if question else SOLVED if asked else _GONE
                yield objection.refusal(member, decision.channel, clock.now(), asked, decision.id)
                return
        yield proposal

    return on(Proposal, check)


def _objections(
    member: Membership, history: History, due: HelpDue, asked: tuple[Line, ...]
) -> Iterator[Objection]:
    if not asked or asked[0].id != due.message:
        yield _GONE
        return
    if (
        member.live
        and due.until - asked[0].at > member.character.help_after_seconds * SECOND + _TOO_OLD
    ):
        yield _STALE
    yield from against_helping(member, history.channels[due.channel], asked, due.at)


def against_helping(
    member: Membership, channel: Channel, asked: Sequence[Line], at: int
) -> Iterator[Objection]:
    character = member.character
    if not lists(character.help_in, channel.place):
        yield Objection("allow-list", "it no longer helps in this channel")
    # Nobody addressed it, so quiet hours hold even for one that answers in them.
    quiet = character.but(restraint=character.restraint.but(answers_in_quiet_hours=False))
    yield from against_answering(member.but(character=quiet), channel, asked, at)
