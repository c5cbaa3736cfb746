"""How much each message matters to each character."""

from collections.abc import Iterator
from typing import NamedTuple

from quarkmind.model.chat.decisions import Attention, AttentionClass
from quarkmind.model.chat.tables import ChatTables, Seat
from quarkmind.model.record import SECOND, Record
from quarkmind.model.words import phrase_pattern
from quarkmind.operators.chat.history import append_line
from quarkmind.operators.chat.passing import Noticed, Spoke, Threaded
from quarkmind.operators.chat.seats import focus_on, present
from quarkmind.operators.flow.stage import Operator, on

_JOINED_MESSAGES = 100


class _Verdict(NamedTuple):
    attention: AttentionClass
    reason: str
    calls: bool = False


def classify_attention(tables: ChatTables) -> Operator:
    """Class a message for each character that sees it, and write it into history.

    Keyed by server. Keeps, for each character and channel, the conversations it has spoken in.
    """

    def classify(threaded: Threaded) -> Iterator[Record]:
        message = threaded.message
        seats = [seat for seat in present(tables) if message.seen_by in (None, seat.key)]
        verdicts = {s.key: _judge(tables, s, threaded) for s in seats}
        classes = {key: verdict.attention for key, verdict in verdicts.items()}
        line = threaded.line.but(attention=threaded.line.attention | classes)
        append_line(tables, message, line)
        for seat in seats:
            if seat.user == line.author:
                _join_conversation(tables, seat, threaded)
                yield Spoke(seat=seat, message=message, line=line)
                continue
            attention, reason, calls = verdicts[seat.key]
            yield Attention(
                at=message.at,
                character=seat.key,
                message=message.id,
                channel=message.channel.id,
                attention=attention,
                reason=reason,
            )
            yield Noticed(seat=seat, message=message, line=line, attention=attention, calls=calls)

    return on(Threaded, classify)


def _judge(tables: ChatTables, seat: Seat, threaded: Threaded) -> _Verdict:
    message, character = threaded.message, seat.character
    if message.author.id == seat.user:
        return _Verdict("elevated", "its own message")
    if message.author.bot and not character.allow_bots and not _is_character(tables, threaded):
        return _Verdict("ambient", "from a bot")

    focus = focus_on(tables, message.channel.id, seat)
    if message.channel.kind == "dm":
        return _Verdict("direct", "a DM", calls=True)
    if message.reply_to and (message.reply_to in focus.own or threaded.to == seat.user):
        return _Verdict("direct", "a reply to it", calls=True)
    if seat.user in message.mentions:
        return _Verdict("direct", "a mention", calls=True)

    to_nobody_else = threaded.to in (None, seat.user)
    if threaded.to == seat.user or phrase_pattern((character.name,)).search(
        message.text.casefold()
    ):
        return _Verdict("elevated", "it was named", calls=to_nobody_else and threaded.line.human)
    if to_nobody_else and _follows_up(seat, threaded):
        return _Verdict("elevated", "a follow-up from the person it just spoke to", calls=True)
    if message.channel.kind == "thread" and focus.own:
        return _Verdict("elevated", "a thread it has spoken in")
    if threaded.line.conversation in focus.joined.values():
        kind = "reply chain" if message.reply_to else "conversation"
        return _Verdict("elevated", f"a {kind} it has spoken in")
    return _Verdict("ambient", "no part of its conversations")


def _is_character(tables: ChatTables, threaded: Threaded) -> bool:
    return any(seat.user == threaded.line.author for seat in present(tables))


def _follows_up(seat: Seat, threaded: Threaded) -> bool:
    turn, line = threaded.before, threaded.line
    return (
        turn is not None
        and line.human
        and (turn.author, turn.to) == (seat.user, line.author)
        and line.at - turn.at < seat.character.perception.follow_up_seconds * SECOND
    )


def _join_conversation(tables: ChatTables, seat: Seat, threaded: Threaded) -> None:
    line, channel = threaded.line, threaded.message.channel.id
    focus = focus_on(tables, channel, seat)
    joined = focus.joined | dict.fromkeys(filter(None, (line.reply_to, line.id)), line.conversation)
    joined = dict(list(joined.items())[-_JOINED_MESSAGES:])
    tables.focus[f"{channel}/{seat.key}"] = focus.but(
        joined=joined,
        own=(*focus.own, line.id)[-_JOINED_MESSAGES // 2 :],
        posted_at=max(focus.posted_at, line.at),
    )
