"""Follows each question: who takes it up, who asks something back, and how it is solved."""

from collections.abc import Iterator

from reactivex import compose

from quarkmind.model.chat.access import is_helper, lists, may_answer
from quarkmind.model.chat.decisions import Refusal
from quarkmind.model.chat.events import MarkedSolved, Reaction
from quarkmind.model.questions import asks
from quarkmind.model.record import HOUR, MINUTE, SECOND
from quarkmind.operators.chat.attention.classes import Noticed
from quarkmind.operators.chat.help_desk import cues
from quarkmind.operators.chat.help_desk.answers import Solved
from quarkmind.operators.chat.help_desk.tables import (
    CALL_FOR_PEOPLE,
    CATCHING_UP,
    SOLVED,
    TAKEN_UP,
    HelpDesk,
    HelpQuestion,
    held_lines,
    silence,
)
from quarkmind.operators.chat.history.tables import History
from quarkmind.operators.chat.membership import Members, Membership
from quarkmind.operators.chat.restraint import Objection
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.stage import Operator, before, on, stage

_MOST_LINES = 4
_SAME_MATTER = 20 * MINUTE
_NOT_THEIRS = Objection("allow-list", "the author has none of the roles it answers")


@stage(emits=(Refusal, Solved))
def follow_questions(desk: HelpDesk, members: Members, history: History, clock: Clock) -> Operator:
    """Follow each question in a `help_in` channel.

    Keyed by server, on its clock. Keeps a channel's last 30 questions, and a timer for each that
    still waits. A question back, and the asker's answer to it, each start the wait again.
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
            yield from respond(noticed, theirs)
        elif own and cues.says_solved(line.text):
            yield from solve(member, place.id, own.but(by_staff=_thanked(noticed, own, history)))
        elif own and own.state == "waiting":
            adds = line.to is None or own.answers
            own = own.but(messages=(*own.messages, line.id)[:_MOST_LINES]) if adds else own
            # If they now ask the character itself, they get an ordinary answer.
            desk.put(place.id, member.key, own, keep=not noticed.calls)
            if own.answers and not noticed.calls:
                wait(noticed, own)
        elif line.human and not (noticed.calls or begun_on):
            continued = own and own.state == "taken" and line.at - own.at < _SAME_MATTER
            opens = not continued and cues.opens_question(noticed.message, line)
            if opens and not _is_helping(noticed, questions, history):
                yield from open_question(noticed)

    def open_question(noticed: Noticed) -> Iterator[Refusal]:
        member, line, channel = noticed.member, noticed.line, noticed.message.channel.id
        if not may_answer(member.character, noticed.message.author):
            yield _NOT_THEIRS.refusal(member, channel, clock.now(), [line])
            return
        question = HelpQuestion(at=line.at, author=line.author, messages=(line.id,))
        desk.put(channel, member.key, question)
        wait(noticed, question)

    def wait(since: Noticed, question: HelpQuestion) -> None:
        member, at = since.member, since.line.at
        until = at + int(member.character.help_after_seconds * SECOND)
        late = member.live and clock.now() - at > CATCHING_UP
        until = max(until, clock.now() + late * CATCHING_UP)
        desk.wait(member, since.message.channel.id, question.messages[0], until)

    def respond(noticed: Noticed, question: HelpQuestion) -> Iterator[Refusal]:
        member, line, channel = noticed.member, noticed.line, noticed.message.channel.id
        asks_back = line.human and cues.only_asks(line.text)
        if line.human:
            question = question.but(answers=(*question.answers, line.id)[-_MOST_LINES:])
        advises = line.to in (None, question.author) and not asks_back and cues.tells(line.text)
        if line.human and advises and is_helper(member.character, noticed.message.author):
            question = question.but(by_staff=(*question.by_staff, line.id)[:_MOST_LINES])
        if asks_back and question.state == "waiting":
            desk.put(channel, member.key, question)
            wait(noticed, question)
        else:
            yield from take_up(member, channel, question)

    def take_up(member: Membership, channel: str, question: HelpQuestion) -> Iterator[Refusal]:
        desk.put(channel, member.key, question.but(state="taken"))
        if question.state == "waiting":
            yield silence(TAKEN_UP, member, channel, question, clock.now())

    def solve(
        member: Membership, channel: str, question: HelpQuestion
    ) -> Iterator[Refusal | Solved]:
        desk.put(channel, member.key, question, keep=False)
        if question.state == "waiting":
            yield silence(SOLVED, member, channel, question, clock.now())
        asked = held_lines(history, channel, question.messages)
        if asked and (answers := held_lines(history, channel, question.by_staff)):
            yield Solved(member, history.channels[channel].place, asked, answers)

    def accept(reaction: Reaction) -> Iterator[Refusal | Solved]:
        for member in members.values() if reaction.emoji.startswith(cues.SOLVED_EMOJI) else ():
            for question in desk.questions(reaction.channel, member.key):
                if reaction.user == question.author and reaction.message in question.answers:
                    accepted = tuple({reaction.message} & {*question.by_staff})
                    yield from solve(member, reaction.channel, question.but(by_staff=accepted))

    def close(marked: MarkedSolved) -> Iterator[Refusal | Solved]:
        for question in desk.questions(marked.channel, marked.character):
            yield from solve(members[marked.character], marked.channel, question)

    return compose(
        before(Noticed, lambda one: hear(one) if one.member.character.help_in else None),
        before(Reaction, accept),
        on(MarkedSolved, close),
    )


def _answered(
    noticed: Noticed, questions: tuple[HelpQuestion, ...], history: History
) -> HelpQuestion | None:
    """The question of someone else's that this line takes up. A bot's must be a reply to it."""
    line, place = noticed.line, noticed.message.channel
    others = [question for question in reversed(questions) if question.author != line.author]
    if not others or cues.is_me_too(line):
        return None
    if not line.human and line.text.endswith(CALL_FOR_PEOPLE):  # another character has no answer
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
    if latest.state == "waiting" and not asks(line.text):
        askers_back = {one.author for one in held_lines(history, place.id, latest.answers)}
        if line.author in askers_back:
            return latest
    asked = " ".join(one.text for one in held_lines(history, place.id, latest.messages))
    return latest if cues.reads_as_an_answer(line, asked) else None


def _is_helping(noticed: Noticed, questions: tuple[HelpQuestion, ...], history: History) -> bool:
    """Whether what reads as a question is rather part of someone's help to others."""
    line, place = noticed.line, noticed.message.channel
    if place.kind == "thread" or cues.asks_for_themselves(line.text):
        return False
    if is_helper(noticed.member.character, noticed.message.author):
        return bool(questions)
    theirs = {x.id: x.at for x in history.latest(place.id, 0) if x.author == line.author}
    helped = [max(at) for q in questions if (at := [theirs[a] for a in q.answers if a in theirs])]
    return len(helped) > 1 or any(line.at - at < _SAME_MATTER for at in helped)


def _thanked(thanks: Noticed, question: HelpQuestion, history: History) -> tuple[str, ...]:
    """The staff's answers that solved it, if its author's words allow that any did."""
    if cues.solved_it_alone(thanks.line.text):
        return ()
    answers = held_lines(history, thanks.message.channel.id, question.by_staff)
    return tuple(one.id for one in answers if thanks.line.to in (None, one.author))
