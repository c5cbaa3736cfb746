"""Waking for messages: a burst is gathered into one decision."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from reactivex import compose

from quarkmind.model.character import Character
from quarkmind.model.chat.access import has_role, may_answer
from quarkmind.model.chat.decisions import Refusal
from quarkmind.model.chat.events import Author, Typing
from quarkmind.model.record import LONGEST_MESSAGE, SECOND
from quarkmind.operators.chat.attention.classes import Noticed
from quarkmind.operators.chat.attention.wording import is_complete_question
from quarkmind.operators.chat.deciding.tables import Decisions, Wake
from quarkmind.operators.chat.history.lines import Line
from quarkmind.operators.chat.history.tables import History
from quarkmind.operators.chat.membership import Members, Membership
from quarkmind.operators.chat.restraint import (
    Objection,
    against_answering,
    against_person,
    against_repeating,
)
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.durable.debounce import Batch, debounce, put_back
from quarkmind.operators.stage import Operator, before, on, stage

MOST_WAITING = 500
MOST_IN_ONE_ANSWER = 25

_SPENT = Objection("governor", "its allowance of answers is spent, so this one waits")


@dataclass(slots=True)
class Call:
    """A message that is owed an answer; or, with no line, more from one who is owed one."""

    member: Membership
    channel: str
    line: Line | None
    quiet: float
    """For how many seconds to wait for more."""

    @property
    def name(self) -> str:
        return f"{self.channel}/{self.member.key}"


@stage(emits=(Call, Refusal))
def select_calls(decisions: Decisions, members: Members, clock: Clock) -> Operator:
    """Pick out the messages that are owed an answer, and the signs that their authors go on."""
    bursts = decisions.bursts

    def select(noticed: Noticed) -> Iterator[Call | Refusal]:
        member, line, channel = noticed.member, noticed.line, noticed.message.channel.id
        burst = bursts.get(f"{channel}/{member.key}")
        askers = {one.author for one in burst.items} if burst else set()
        if not noticed.calls:
            if line.author in askers:
                yield Call(member, channel, None, _quiet_after(noticed, askers))
        elif objection := _against_gathering(noticed, len(burst.items) if burst else 0):
            yield objection.refusal(member, channel, clock.now(), [line])
        else:
            tools = tools_for(member.character, noticed.message.author)
            asked = line.but(heard=clock.now(), tools=tools)
            yield Call(member, channel, asked, _quiet_after(noticed, askers))

    def see_typing(typing: Typing) -> Iterator[Call]:
        for member in members.present():
            burst = bursts.get(f"{typing.channel}/{member.key}")
            if burst and any(one.author == typing.user for one in burst.items):
                longest = member.character.perception.burst_limit_seconds
                yield Call(member, typing.channel, None, longest)

    return compose(
        before(Noticed, lambda noticed: select(noticed) if noticed.calls or bursts else None),
        before(Typing, see_typing),
    )


def _quiet_after(noticed: Noticed, askers: set[str]) -> float:
    """Long, unless the burst is one person's and ends in a complete question."""
    member, text = noticed.member, noticed.message.text
    perception, alone = member.character.perception, askers <= {noticed.line.author}
    # A link's preview follows as an edit.
    if alone and "://" not in text and is_complete_question(text, member.names):
        return min(perception.question_quiet_seconds, perception.burst_quiet_seconds)
    return perception.burst_quiet_seconds


@stage()
def gather_bursts(decisions: Decisions, clock: Clock) -> Operator:
    """Wait until the people who address a character in a channel fall quiet."""
    return debounce(
        Call,
        decisions.bursts,
        by=lambda call: call.name,
        quiet=lambda call: call.quiet * SECOND,
        longest=lambda call: call.member.character.perception.burst_limit_seconds * SECOND,
        item=lambda call: call.line,
        at=clock.now,
    )


@stage(emits=(Wake, Refusal))
def limit_answers(
    decisions: Decisions, members: Members, history: History, clock: Clock
) -> Operator:
    """Wake for as much of a burst as restraint allows, and put the rest back.

    Keyed by server, on its clock. Messages go on waiting while a decision is in flight in their
    channel, or while the character's or their author's answers for the minute are spent.
    """
    bursts, channels = decisions.bursts, history.channels

    def admit(batch: Batch[Line]) -> Iterator[Wake | Refusal]:
        channel, _, character = batch.group.partition("/")
        member, waiting, at = members[character], batch.items, clock.now()
        if batch.group in decisions.in_flight:
            put_back(bursts, batch, waiting)
            return
        if objection := next(against_answering(member, channels[channel], waiting, at), None):
            yield objection.refusal(member, channel, at, waiting)
            return
        people = {line.author for line in waiting}
        slots = {person: decisions.answer_slot(member, person, at) for person in people}
        if asked := _one_promptful(
            _first_burst(member, [x for x in waiting if slots[x.author] <= at])
        ):
            taken = {line.id for line in asked}
            put_back(bursts, batch, [line for line in waiting if line.id not in taken])
            yield Wake(member, channel, tuple(asked))
        else:
            put_back(bursts, batch, waiting, until=min(slots.values()))
            yield _SPENT.refusal(member, channel, at, waiting[-MOST_IN_ONE_ANSWER:]).but(waits=True)

    return on(Batch, admit)


def _first_burst(member: Membership, lines: list[Line]) -> list[Line]:
    """The lines of those heard in the first burst. People who asked apart are answered apart.

    If that would take more than two minutes' answers, all are answered together.
    """
    perception, most = member.character.perception, member.character.restraint.answers_per_minute
    if not lines or len({line.author for line in lines}) > 2 * most:
        return lines
    people, last = set(), lines[0].heard
    for line in lines:
        ended = line.heard - last > perception.burst_quiet_seconds * SECOND
        if ended or line.heard - lines[0].heard > perception.burst_limit_seconds * SECOND:
            break
        people.add(line.author)
        last = line.heard
    return [line for line in lines if line.author in people]


def _one_promptful(lines: list[Line]) -> list[Line]:
    """Direct messages are never cut, so those that do not fit wait for the next answer."""
    lengths = accumulate(len(line.text) for line in lines[:MOST_IN_ONE_ANSWER])
    return lines[: max(sum(length <= LONGEST_MESSAGE for length in lengths), 1)]


def _against_gathering(noticed: Noticed, waiting: int) -> Objection | None:
    message, character = noticed.message, noticed.member.character
    if noticed.member.blocks(message.author.id):
        return against_person(noticed.member, message.author.id)
    if not may_answer(character, message.author):
        return Objection("allow-list", "the author has none of the roles it answers")
    if (message.ingested or message.at) - message.at > character.perception.stale_seconds * SECOND:
        return Objection("stale", "the message is too old to answer")
    if repeat := against_repeating(noticed.member, [noticed.line]):
        return repeat
    if waiting >= MOST_WAITING:
        return Objection("governor", f"{MOST_WAITING} messages are waiting there already")
    return None


def tools_for(character: Character, author: Author) -> tuple[str, ...]:
    rules = character.tools.use.items()
    return tuple(name for name, rule in rules if has_role(rule.roles, author))
