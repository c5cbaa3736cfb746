"""How much each message matters to each character."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TypeAlias

from quarkmind.model.chat.decisions import Attention, AttentionClass
from quarkmind.model.chat.events import Message
from quarkmind.model.provenance import Sources
from quarkmind.model.record import MINUTE, SECOND
from quarkmind.operators.chat.attention.wording import says_name
from quarkmind.operators.chat.history.intake import Threaded
from quarkmind.operators.chat.history.lines import KEPT_FROM, Line
from quarkmind.operators.chat.history.tables import History
from quarkmind.operators.chat.membership import Members, Membership
from quarkmind.operators.stage import Operator, on, stage
from quarkmind.operators.tables.tombstones import Tombstones

_JOINED_MESSAGES = 100
_ANSWERS_WITHIN = 50
_STAYS_IN_CONVERSATION = 30 * MINUTE
"""A conversation with no reply links drifts, and friends can keep one going all day."""

_Verdict: TypeAlias = tuple[AttentionClass, str, bool]
"""The class, the reason, and whether an answer is owed."""


@dataclass(slots=True)
class KeyLine:
    """A line that is worth keeping after it has left history."""

    at: int
    channel: str
    line: Line


@dataclass(slots=True)
class Noticed:
    """A message from someone else, as one character takes it."""

    member: Membership
    message: Message
    line: Line
    attention: AttentionClass
    calls: bool
    """Whether it is owed an answer."""


@dataclass(slots=True)
class Spoke:
    """A character's own message, seen in the channel."""

    member: Membership
    message: Message
    line: Line


@dataclass(slots=True)
class Unheard:
    """A message that may be for a character whose join has not come yet."""

    message: Message


@stage(emits=(Attention, Noticed, Spoke, KeyLine, Unheard))
def classify_attention(members: Members, history: History, tombstones: Tombstones) -> Operator:
    """Class a message for each character that sees it, and write it into history.

    Keyed by server. Keeps, for each character and channel, the conversations it has spoken in.
    """

    def classify(threaded: Threaded) -> Iterator[Attention | Noticed | Spoke | KeyLine | Unheard]:
        message, line = threaded.message, threaded.line
        verdicts, classes, seen_by = [], dict(line.attention), message.seen_by
        for member in members.values():
            if member.user == line.author:
                drawn_from = _drawn_from(members, history, member, threaded)
                line = line.but(human=False, drawn_from=drawn_from)
            if member.present and (seen_by is None or seen_by == member.key):
                verdict = _judge(members, member, threaded)
                classes[member.key] = verdict[0]
                verdicts.append((member, verdict))
        line = line.but(attention=classes)
        if line.drawn_from and tombstones.cover(line.drawn_from):
            history.append(message, line.blank())  # it was on its way during the erasure
            return
        history.append(message, line)
        if not verdicts and (message.mentions or message.channel.kind == "dm"):
            yield Unheard(message)
        if line.weight >= KEPT_FROM:
            yield KeyLine(message.ingested or message.at, message.channel.id, line)
        for member, (attention, reason, calls) in verdicts:
            if member.user == line.author:
                _join_conversation(members, member, threaded)
                yield Spoke(member, message, line)
                continue
            yield Attention(
                at=message.at,
                character=member.key,
                message=message.id,
                channel=message.channel.id,
                attention=attention,
                reason=reason,
            )
            yield Noticed(member, message, line, attention, calls)

    return on(Threaded, classify)


def _judge(members: Members, member: Membership, threaded: Threaded) -> _Verdict:
    message, line = threaded.message, threaded.line
    if line.author == member.user:
        return "elevated", "its own message", False
    if not (line.human or member.character.allow_bots or _is_character(members, threaded)):
        return "ambient", "from a bot", False

    place, user = message.channel, member.user
    state = members.state_in(place.id, member)
    if place.kind == "dm":
        return "direct", "a DM", True
    if line.reply_to and (line.to == user or line.reply_to in state.own):
        return "direct", "a reply to it", True
    if user in message.mentions:
        return "direct", "a mention", True

    to_nobody_else = line.to in (None, user, line.author)
    if line.to == user or says_name(message.text, member.names):
        return "elevated", "it was named", to_nobody_else and line.human
    if to_nobody_else and _follows_up(member, line):
        return "elevated", "a follow-up from the person it just spoke to", True
    if place.kind == "thread" and state.own:
        return "elevated", "a thread it has spoken in", False
    spoke_at = state.spoken_in.get(line.conversation)
    if spoke_at is not None and line.reply_to:
        return "elevated", "a reply chain it has spoken in", False
    if spoke_at is not None and line.at - spoke_at < _STAYS_IN_CONVERSATION:
        return "elevated", "a conversation it has spoken in", False
    return "ambient", "no part of its conversations", False


def _is_character(members: Members, threaded: Threaded) -> bool:
    return any(member.user == threaded.line.author for member in members.present())


def _follows_up(member: Membership, line: Line) -> bool:
    if not (line.follows and line.human):
        return False
    speaker, at = line.follows
    fresh = line.at - at < member.character.perception.follow_up_seconds * SECOND
    return speaker == member.user and fresh


def _drawn_from(
    members: Members, history: History, member: Membership, threaded: Threaded
) -> Sources:
    """The message that a character's own line answers, and what its prompt held."""
    line, channel = threaded.line, threaded.message.channel.id
    if line.drawn_from:
        return line.drawn_from
    if member.mode != "as":
        return members.state_in(channel, member).drawn_from
    for other in islice(history.newest_first(channel), _ANSWERS_WITHIN):
        answered = other.id == line.reply_to if line.reply_to else line.to in (None, other.author)
        if answered and other.author not in ("", member.user):
            return (other.source,)
    return ()


def _join_conversation(members: Members, member: Membership, threaded: Threaded) -> None:
    line, channel = threaded.line, threaded.message.channel.id
    state = members.state_in(channel, member)
    joined = state.joined | dict.fromkeys(filter(None, (line.reply_to, line.id)), line.conversation)
    spoken_in = state.spoken_in | {line.conversation: line.at}
    joined = dict(list(joined.items())[-_JOINED_MESSAGES:])
    members.change_state(
        channel,
        member,
        joined=joined,
        spoken_in={c: spoken_in[c] for c in dict.fromkeys(joined.values())},
        own=(*state.own, line.id)[-_JOINED_MESSAGES // 2 :],
        posted_at=max(state.posted_at, line.at),
    )
