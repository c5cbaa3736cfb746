"""Tells the mind what to remember, and when it has time to think."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from reactivex import compose
from reactivex import operators as ops

from quarkmind.model.chat.access import lists, may_answer, may_use
from quarkmind.model.chat.events import Reaction
from quarkmind.model.chat.topics import Exchange, Idle
from quarkmind.model.durable import Cooldown, Due, Timer
from quarkmind.model.provenance import Edit
from quarkmind.model.table import Table
from quarkmind.operators.chat.attention.classes import Noticed, Spoke
from quarkmind.operators.chat.audiences import Audiences
from quarkmind.operators.chat.deciding.tables import Decisions
from quarkmind.operators.chat.history.tables import History
from quarkmind.operators.chat.membership import Members, Membership
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.durable.cooldown import COOLDOWN_TIMES, Cooldowns
from quarkmind.operators.durable.timers import Timers
from quarkmind.operators.stage import Operator, before, branch, on, stage
from quarkmind.operators.tables.rules import Times

IDLE_HEARTBEATS = 5


class IdleCheck(Due):
    """A character's timer for background work."""

    character: str


@dataclass(frozen=True)
class IdleTables:
    idle_timers: Annotated[Table[Timer[IdleCheck]], Times()]
    idle_cooldowns: Annotated[Table[Cooldown], COOLDOWN_TIMES]  # both by character


@stage(emits=(Exchange, Idle))
def share_experience(
    tables: IdleTables, members: Members, audiences: Audiences, decisions: Decisions, clock: Clock
) -> Operator:
    """Pass on the lines that a character should remember, and five idle heartbeats later say so.

    Keyed by server, on its clock. Keeps a timer for each character. A heartbeat is idle unless
    the character is addressed in it, so talk among others never holds growth back.
    """
    timers, cooldowns = Timers(tables.idle_timers, IdleCheck), Cooldowns(tables.idle_cooldowns)

    def share(heard: Noticed | Spoke) -> Iterator[Exchange]:
        member, line, place = heard.member, heard.line, heard.message.channel
        if member.paused or not line.text or not may_use(member.character, place):
            return
        if member.blocks(line.author):
            return
        if type(heard) is Noticed and not may_answer(member.character, heard.message.author):
            return
        addressed = type(heard) is Noticed and heard.calls
        count_heartbeat(member, addressed)
        yield Exchange(
            at=line.at,
            character=member.key,
            channel=place.id,
            private=place.confidential,
            scope=place.scope,
            source=line.source,
            name=line.name,
            text=line.text,
            role="own" if type(heard) is Spoke else "addressed" if addressed else "overheard",
            staff=line.staff,
            reply_to=line.reply_to,
            drawn_from=line.drawn_from,
            memory_limit=member.character.memory_limit,
        )

    def count_heartbeat(member: Membership, addressed: bool) -> None:
        beat, at, group = member.heartbeat, clock.now(), member.key
        due, latest = timers.due_at(member.key), at + IDLE_HEARTBEATS * beat
        if due is None:
            check_at(member, latest)
        elif addressed and cooldowns.allows(group, at, beat):
            cooldowns.start(group, at)
            check_at(member, min(due + beat, latest))

    def check_at(member: Membership, at: int) -> None:
        timers.set(member.key, at, IdleCheck(character=member.key))

    def check(due: IdleCheck) -> Iterator[Idle]:
        if not (member := members[due.character]).present:
            return
        # Fed history runs ahead of its answers, so there a decision in flight says nothing.
        if member.live and any(one.character == member.key for one in decisions.in_flight.all()):
            check_at(member, max(due.at + member.heartbeat, due.until + 1))
        else:
            idle = Idle(at=due.at, server=member.server, persona=member.character, live=member.live)
            yield idle.but(alike=audiences.alike(member.character))

    def hear(noticed: Noticed) -> Iterator[Exchange] | None:
        learns_from = noticed.member.character.learn_from
        learns = learns_from and noticed.line.human and lists(learns_from, noticed.message.channel)
        return share(noticed) if learns or noticed.attention != "ambient" else None

    return compose(before(Noticed, hear), before(Spoke, share), timers.fire(), on(IdleCheck, check))


@stage(emits=(Reaction, Edit))
def share_changes(members: Members, history: History) -> Operator:
    """Let through, for the mind, reactions to its posts and edits of what it may recall."""

    def is_feedback(reaction: Reaction) -> bool:
        by_character = any(member.user == reaction.user for member in members.present())
        return not by_character and bool(members.authors_of(reaction.channel, reaction.message))

    def may_be_remembered(edit: Edit) -> bool:
        line = history.find(edit.channel, edit.id)
        if line is None or set(line.attention.values()) - {"ambient"}:
            return True
        return any(
            member.character.learn_from or line.number < members.state_in(edit.channel, member).read
            for member in members.values()
        )

    return compose(
        branch(Reaction, ops.filter(is_feedback)), branch(Edit, ops.filter(may_be_remembered))
    )
