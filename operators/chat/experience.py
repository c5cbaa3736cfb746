"""Tells the mind what to remember, and when it has time to think."""

from collections.abc import Iterator

from reactivex import compose

from quarkmind.model.chat.access import may_answer, may_use
from quarkmind.model.chat.experiences import Exchange, Idle
from quarkmind.model.chat.tables import ChatTables, Membership
from quarkmind.model.table import Deadline, Due
from quarkmind.operators.chat.membership import allowance_of
from quarkmind.operators.chat.records import Noticed, Spoke
from quarkmind.operators.durable.clock import now
from quarkmind.operators.stage import Operator, after

IDLE_HEARTBEATS = 5


def share_experience(tables: ChatTables) -> Operator:
    """Pass on the lines of a character's conversations, and five idle heartbeats later say so.

    Keyed by server, on its clock. Keeps a deadline for each character. A heartbeat is idle unless
    the character is addressed in it, so talk among others never holds growth back.
    """

    def share(heard: Noticed | Spoke) -> Iterator[Exchange]:
        member, line, place = heard.member, heard.line, heard.message.channel
        if member.paused or not line.text or not may_use(member.character, place):
            return
        if type(heard) is Noticed and not may_answer(member.character, heard.message.author):
            return
        addressed = type(heard) is Noticed and heard.calls
        name, beat, at = f"idle/{member.key}", member.heartbeat, now(tables.clock)
        deadline = tables.deadlines.get(name)
        if deadline is None:
            _idle_at(tables, member, at + IDLE_HEARTBEATS * beat)
        elif addressed and at - (allowance := allowance_of(tables, member)).addressed_at >= beat:
            tables.allowances[member.key] = allowance.but(addressed_at=at)
            _idle_at(tables, member, min(deadline.at + beat, at + IDLE_HEARTBEATS * beat))
        yield Exchange(
            at=line.at,
            character=member.key,
            channel=place.id,
            private=place.confidential,
            source=line.source,
            name=line.name,
            text=line.text,
            role="own" if type(heard) is Spoke else "addressed" if addressed else "overheard",
            drawn_from=line.drawn_from,
            memory_limit=member.character.memory_limit,
        )

    def rest(due: Due) -> Iterator[Idle]:
        kind, _, character = due.name.partition("/")
        if kind != "idle" or not (member := tables.members[character]).present:
            return
        # Fed history runs ahead of its answers, so there a decision in flight says nothing.
        if member.live and any(d.character == character for d in tables.decisions.values()):
            _idle_at(tables, member, max(due.at + member.heartbeat, due.until + 1))
        else:
            yield Idle(at=due.at, server=member.server, persona=member.character, live=member.live)

    return compose(
        after(Noticed, lambda noticed: None if noticed.attention == "ambient" else share(noticed)),
        after(Spoke, share),
        after(Due, rest),
    )


def _idle_at(tables: ChatTables, member: Membership, at: int) -> None:
    tables.deadlines[f"idle/{member.key}"] = Deadline(at=at, live=member.live)
