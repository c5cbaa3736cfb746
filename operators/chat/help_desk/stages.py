"""Follows questions, and offers those that wait too long."""

from collections.abc import Iterator

from reactivex import compose

from quarkmind.model.chat.access import lists, may_answer
from quarkmind.model.chat.decisions import Refusal
from quarkmind.model.chat.events import Reaction
from quarkmind.model.questions import subject_terms
from quarkmind.model.record import HOUR, MINUTE, SECOND
from quarkmind.operators.chat.attention.classes import Noticed
from quarkmind.operators.chat.deciding.tables import Closed, Decisions, Proposal, Wake
from quarkmind.operators.chat.help_desk import cues
from quarkmind.operators.chat.help_desk.tables import (
    SOLVED,
    TAKEN_UP,
    HelpDesk,
    HelpDue,
    HelpQuestion,
)
from quarkmind.operators.chat.history.lines import Line
from quarkmind.operators.chat.history.tables import History
from quarkmind.operators.chat.membership import Members, Membership
from quarkmind.operators.chat.notices import Solved
from quarkmind.operators.chat.restraint import Objection, against_answering
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.stage import Operator, before, on, stage

_MOST_LINES = 4
_SAME_MATTER = 20 * MINUTE
_OWN_SOLUTION = 4  # terms; "fixed it" tells the next person nothing
_CATCHING_UP, _TOO_OLD = MINUTE, 6 * HOUR
_BUSY = 15 * SECOND

_TAKEN = Objection("help desk", TAKEN_UP)
_SOLVED = Objection("help desk", SOLVED)
_GONE = Objection("help desk", "the question was deleted, or has left the history it keeps")
_STALE = Objection("stale", "the question is too old to answer")
_NOT_THEIRS = Objection("allow-list", "the author has none of the roles it answers")


@stage(emits=(Refusal, Solved))
def follow_questions(desk: HelpDesk, members: Members, history: History, clock: Clock) -> Operator:
    """Follow each question in a `help_in` channel: who takes it up, and whether it is solved.

    Keyed by server, on its clock. Keeps a channel's last 30 questions, and a timer for each that
    still waits.
    """

    def hear(noticed: Noticed) -> Iterator[Refusal | Solved]:
        member, line, place = noticed.member, noticed.line, noticed.message.channel
        if not lists(member.character.help_in, place):
            return
        # A thread that is begun on a message has that message's id.
        begun_on = place.parent and desk.find(place.parent, member.key, place.id)
        if begun_on and place.parent and line.human and line.author != begun_on.author:
            yield from take_up(member, place.parent, begun_on)
        questions = desk.questions(place.id, member.key)
        own = next((q for q in reversed(questions) if q.author == line.author), None)
        if theirs := _answered(noticed, questions, history):
            yield from take_up(member, place.id, theirs, line)
        elif own and cues.says_solved(line.text):
            yield from solve(member, place.id, own, line)
        elif own and own.state == "waiting":
            added = (*own.messages, line.id)[:_MOST_LINES] if line.to is None else own.messages
            # If they now ask the character itself, they get an ordinary answer.
            desk.put(place.id, member.key, own.but(messages=added), keep=not noticed.calls)
        elif line.human and not (noticed.calls or begun_on):
            continued = own and own.state == "taken" and line.at - own.at < _SAME_MATTER
            if not continued and cues.opens_question(noticed.message, line):
                yield from open_question(noticed)

    def open_question(noticed: Noticed) -> Iterator[Refusal]:
        member, line, channel = noticed.member, noticed.line, noticed.message.channel.id
        if not may_answer(member.character, noticed.message.author):
            yield _NOT_THEIRS.refusal(member, channel, clock.now(), [line])
            return
        question = HelpQuestion(at=line.at, author=line.author, messages=(line.id,))
        desk.put(channel, member.key, question)
        until = line.at + int(member.character.help_after_seconds * SECOND)
        # One that is read late may have its answer just behind it.
        late = member.live and clock.now() - line.at > _CATCHING_UP
        desk.wait(member, channel, line.id, max(until, clock.now() + late * _CATCHING_UP))

    def take_up(
        member: Membership, channel: str, question: HelpQuestion, line: Line | None = None
    ) -> Iterator[Refusal]:
        answers = (*question.answers, *([line.id] if line and line.human else []))[-_MOST_LINES:]
        desk.put(channel, member.key, question.but(state="taken", answers=answers))
        if question.state == "waiting":
            yield _silence(_TAKEN, member, channel, question, clock.now())

    def solve(
        member: Membership, channel: str, question: HelpQuestion, thanks: Line | None
    ) -> Iterator[Refusal | Solved]:
        desk.put(channel, member.key, question, keep=False)
        if question.state == "waiting":
            yield _silence(_SOLVED, member, channel, question, clock.now())
        asked = _lines(history, channel, question.messages)
        answers = _lines(history, channel, question.answers)
        if thanks and len(subject_terms(thanks.text)) >= _OWN_SOLUTION:
            answers += (thanks,)
        if asked and answers:
            yield Solved(member, history.channels[channel].place, (*asked, *answers))

    def accept(reaction: Reaction) -> Iterator[Refusal | Solved]:
        for member in members.values() if reaction.emoji.startswith(cues.SOLVED_EMOJI) else ():
            for question in desk.questions(reaction.channel, member.key):
                if reaction.user == question.author and reaction.message in question.answers:
                    accepted = question.but(answers=(reaction.message,))
                    yield from solve(member, reaction.channel, accepted, None)

    return compose(
        before(Noticed, lambda one: hear(one) if one.member.character.help_in else None),
        before(Reaction, accept),
    )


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
        asked = _lines(history, channel, question.messages)
        objection = next(_objections(member, history, due, asked), None)
        until = decisions.answer_slot(member, question.author, due.at)
        if any(one.channel == channel for one in decisions.in_flight.all()):
            until = max(until, due.at + _BUSY, due.until + 1)
        if member.live and due.until - due.at > _CATCHING_UP:  # it was down, and has yet to read on
            until = max(until, due.until + _CATCHING_UP)
        if until > due.at and not objection:
            desk.wait(member, channel, due.message, until)
            return
        desk.put(channel, member.key, question.but(state="offered"))
        if objection:
            yield _silence(objection, member, channel, question, due.at)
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
                objection = _TAKEN if question else _SOLVED if asked else _GONE
                yield objection.refusal(member, decision.channel, clock.now(), asked, decision.id)
                return
        yield proposal

    return on(Proposal, check)


def _answered(
    noticed: Noticed, questions: tuple[HelpQuestion, ...], history: History
) -> HelpQuestion | None:
    """The question of someone else's that this line takes up. A bot's must be a reply to it."""
    line, place = noticed.line, noticed.message.channel
    others = [question for question in reversed(questions) if question.author != line.author]
    if not others or cues.is_me_too(line):
        return None
    if not line.human:
        return next((q for q in others if line.reply_to in q.messages), None)
    if aimed := next((q for q in others if cues.is_aimed_at(line, q)), None):
        return aimed
    latest = others[0]
    if place.kind == "thread":
        return latest
    if line.to or line.reply_to or latest is not questions[-1] or line.at - latest.at > HOUR:
        return None
    asked = " ".join(one.text for one in _lines(history, place.id, latest.messages))
    return latest if cues.reads_as_an_answer(line, asked) else None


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
    channel, character = history.channels[due.channel], member.character
    if not lists(character.help_in, channel.place):
        yield Objection("allow-list", "it no longer helps in this channel")
    # Nobody addressed it, so quiet hours hold even for one that answers in them.
    quiet = character.but(restraint=character.restraint.but(answers_in_quiet_hours=False))
    yield from against_answering(member.but(character=quiet), channel, asked, due.at)


def _lines(history: History, channel: str, messages: tuple[str, ...]) -> tuple[Line, ...]:
    """Those that history still holds, as they now read."""
    found = (history.find(channel, message) for message in messages)
    return tuple(line for line in found if line and line.attention)


def _silence(
    objection: Objection, member: Membership, channel: str, question: HelpQuestion, at: int
) -> Refusal:
    return objection.refusal(member, channel, at).but(messages=question.messages)
