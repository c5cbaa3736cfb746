"""Tells the mind what to remember, and when it has time to think."""

from collections.abc import Iterator

from reactivex import compose

from quarkmind.model.chat.access import may_answer, may_use
from quarkmind.model.chat.tables import ChatTables, Seat
from quarkmind.model.mind.experiences import Exchange, Idle
from quarkmind.model.table import Deadline, Due
from quarkmind.operators.chat.passing import Noticed, Spoke
from quarkmind.operators.chat.seats import allowance_of
from quarkmind.operators.flow.clock import now
from quarkmind.operators.flow.stage import Operator, after

IDLE_HEARTBEATS = 5


def share_experience(tables: ChatTables) -> Operator:
    """Pass on the lines of a character's conversations, and five idle heartbeats later say so.

    Keyed by server, on its clock. Keeps a deadline for each character. A heartbeat is idle unless
    the character is addressed in it, so talk among others never holds growth back.
    """

    def share(heard: Noticed | Spoke) -> Iterator[Exchange]:
        seat, line, place = heard.seat, heard.line, heard.message.channel
        if seat.paused or not line.text or not may_use(seat.character, place):
            return
        if type(heard) is Noticed and not may_answer(seat.character, heard.message.author):
            return
        addressed = type(heard) is Noticed and heard.calls
        name, beat, at = f"idle/{seat.key}", seat.heartbeat, now(tables.clock)
        deadline = tables.deadlines.get(name)
        if deadline is None:
            _idle_at(tables, seat, at + IDLE_HEARTBEATS * beat)
        elif addressed and at - (allowance := allowance_of(tables, seat)).addressed_at >= beat:
            tables.allowances[seat.key] = allowance.but(addressed_at=at)
            _idle_at(tables, seat, min(deadline.at + beat, at + IDLE_HEARTBEATS * beat))
        yield Exchange(
            at=line.at,
            character=seat.key,
            channel=place.id,
            private=place.confidential,
            source=line.source,
            name=line.name,
            text=line.text,
            role="own" if type(heard) is Spoke else "addressed" if addressed else "overheard",
            drawn_from=line.drawn_from,
            memory_limit=seat.character.memory_limit,
        )

    def rest(due: Due) -> Iterator[Idle]:
        kind, _, character = due.name.partition("/")
        if kind != "idle" or not (seat := tables.seats[character]).present:
            return
        # Fed history runs ahead of its answers, so there a decision in flight says nothing.
        if seat.live and any(d.character == character for d in tables.decisions.values()):
            _idle_at(tables, seat, max(due.at + seat.heartbeat, due.until + 1))
        else:
            yield Idle(at=due.at, server=seat.server, persona=seat.character, live=seat.live)

    return compose(
        after(Noticed, lambda noticed: None if noticed.attention == "ambient" else share(noticed)),
        after(Spoke, share),
        after(Due, rest),
    )


def _idle_at(tables: ChatTables, seat: Seat, at: int) -> None:
    tables.deadlines[f"idle/{seat.key}"] = Deadline(at=at, live=seat.live)
