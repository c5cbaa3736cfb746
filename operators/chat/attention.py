"""How much each message matters to each character."""

from collections.abc import Iterator
from itertools import islice
from typing import TypeAlias

from quarkmind.model.chat.decisions import Attention, AttentionClass
from quarkmind.model.chat.tables import ChatTables, Line, Seat
from quarkmind.model.provenance import Sources
from quarkmind.model.record import MINUTE, SECOND
from quarkmind.model.words import names
from quarkmind.operators.chat.history import append_line, newest_first
from quarkmind.operators.chat.passing import Noticed, Spoke, Threaded
from quarkmind.operators.chat.seats import focus_on, present
from quarkmind.operators.flow.erasure import is_erased
from quarkmind.operators.flow.stage import Operator, on

_JOINED_MESSAGES = 100
_ANSWERS_WITHIN = 50
_STAYS_IN_CONVERSATION = 30 * MINUTE
"""A conversation with no reply links drifts, and friends can keep one going all day."""

_Verdict: TypeAlias = tuple[AttentionClass, str, bool]
"""The class, the reason, and whether an answer is owed."""


def classify_attention(tables: ChatTables) -> Operator:
    """Class a message for each character that sees it, and write it into history.

    Keyed by server. Keeps, for each character and channel, the conversations it has spoken in.
    """

    def classify(threaded: Threaded) -> Iterator[Attention | Noticed | Spoke]:
        message, line = threaded.message, threaded.line
        verdicts, classes, human = [], dict(line.attention), line.human
        for seat in tables.seats.values():
            if seat.user == line.author:
                human, line = False, line.but(drawn_from=_drawn_from(tables, seat, threaded))
            if seat.present and message.seen_by in (None, seat.key):
                verdict = _judge(tables, seat, threaded)
                classes[seat.key] = verdict[0]
                verdicts.append((seat, verdict))
        line = line.but(attention=classes, human=human)
        if line.drawn_from and is_erased(tables.tombstones, line.drawn_from):
            append_line(tables, message, line.blank())  # it was on its way during the erasure
            return
        append_line(tables, message, line)
        for seat, (attention, reason, calls) in verdicts:
            if seat.user == line.author:
                _join_conversation(tables, seat, threaded)
                yield Spoke(seat, message, line)
                continue
            yield Attention(
                at=message.at,
                character=seat.key,
                message=message.id,
                channel=message.channel.id,
                attention=attention,
                reason=reason,
            )
            yield Noticed(seat, message, line, attention, calls)

    return on(Threaded, classify)


def _judge(tables: ChatTables, seat: Seat, threaded: Threaded) -> _Verdict:
    message, line, character = threaded.message, threaded.line, seat.character
    if line.author == seat.user:
        return "elevated", "its own message", False
    if not (line.human or character.allow_bots or _is_character(tables, threaded)):
        return "ambient", "from a bot", False

    focus = focus_on(tables, message.channel.id, seat)
    if message.channel.kind == "dm":
        return "direct", "a DM", True
    if message.reply_to and (line.to == seat.user or message.reply_to in focus.own):
        return "direct", "a reply to it", True
    if seat.user in message.mentions:
        return "direct", "a mention", True

    to_nobody_else = line.to in (None, seat.user)
    if line.to == seat.user or names(message.text, character.name):
        return "elevated", "it was named", to_nobody_else and line.human
    if to_nobody_else and _follows_up(seat, line):
        return "elevated", "a follow-up from the person it just spoke to", True
    if message.channel.kind == "thread" and focus.own:
        return "elevated", "a thread it has spoken in", False
    spoke_at = focus.spoken_in.get(line.conversation)
    if spoke_at is not None and message.reply_to:
        return "elevated", "a reply chain it has spoken in", False
    if spoke_at is not None and line.at - spoke_at < _STAYS_IN_CONVERSATION:
        return "elevated", "a conversation it has spoken in", False
    return "ambient", "no part of its conversations", False


def _is_character(tables: ChatTables, threaded: Threaded) -> bool:
    return any(seat.user == threaded.line.author for seat in present(tables))


def _follows_up(seat: Seat, line: Line) -> bool:
    if not (line.follows and line.human):
        return False
    speaker, at = line.follows
    fresh = line.at - at < seat.character.perception.follow_up_seconds * SECOND
    return speaker == seat.user and fresh


def _drawn_from(tables: ChatTables, seat: Seat, threaded: Threaded) -> Sources:
    """The message that a character's own line answers, and what its prompt held."""
    line, channel = threaded.line, threaded.message.channel.id
    if line.drawn_from:
        return line.drawn_from
    if seat.mode != "as":
        return focus_on(tables, channel, seat).drawn_from
    for other in islice(newest_first(tables, channel), _ANSWERS_WITHIN):
        answered = other.id == line.reply_to if line.reply_to else line.to in (None, other.author)
        if answered and other.author not in ("", seat.user):
            return (other.source,)
    return ()


def _join_conversation(tables: ChatTables, seat: Seat, threaded: Threaded) -> None:
    line, channel = threaded.line, threaded.message.channel.id
    focus = focus_on(tables, channel, seat)
    joined = focus.joined | dict.fromkeys(filter(None, (line.reply_to, line.id)), line.conversation)
    spoken_in = focus.spoken_in | {line.conversation: line.at}
    joined = dict(list(joined.items())[-_JOINED_MESSAGES:])
    tables.focus[f"{channel}/{seat.key}"] = focus.but(
        joined=joined,
        spoken_in={c: spoken_in[c] for c in dict.fromkeys(joined.values())},
        own=(*focus.own, line.id)[-_JOINED_MESSAGES // 2 :],
        posted_at=max(focus.posted_at, line.at),
    )
