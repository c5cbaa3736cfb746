"""Tells the mind what to remember, and when it has time to think."""

from collections.abc import Iterator
from typing import Any

from reactivex import compose
from reactivex import operators as ops

from quarkmind.model.chat.access import lists, may_answer, may_use
from quarkmind.model.chat.events import Reaction
from quarkmind.model.chat.experiences import Exchange, Idle
from quarkmind.model.chat.tables import Decision, IdleCheck, Membership
from quarkmind.model.table import Table
from quarkmind.operators.chat.membership import Members
from quarkmind.operators.chat.records import Noticed, Spoke
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.durable.cooldown import Cooldowns
from quarkmind.operators.durable.request_reply import Requests
from quarkmind.operators.durable.timers import Timers
from quarkmind.operators.stage import Operator, after, branch, on, stage

IDLE_HEARTBEATS = 5


@stage(emits=(Exchange, Idle))
def share_experience(
    members: Table[Membership],
    decisions: Requests[Decision],
    cooldowns: Cooldowns,
    timers: Timers[Any],
    clock: Clock,
) -> Operator:
    """Pass on the lines that a character should remember, and five idle heartbeats later say so.

    Keyed by server, on its clock. Keeps a timer for each character. A heartbeat is idle unless
    the character is addressed in it, so talk among others never holds growth back.
    """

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
        beat, at, group = member.heartbeat, clock.now(), f"addressed/{member.key}"
        due, latest = timers.due_at(f"idle/{member.key}"), at + IDLE_HEARTBEATS * beat
        if due is None:
            check_at(member, latest)
        elif addressed and cooldowns.allows(group, at, beat):
            cooldowns.start(group, at)
            check_at(member, min(due + beat, latest))

    def check_at(member: Membership, at: int) -> None:
        timers.set(f"idle/{member.key}", at, IdleCheck(character=member.key), member.live)

    def check(due: IdleCheck) -> Iterator[Idle]:
        if not (member := members[due.character]).present:
            return
        # Fed history runs ahead of its answers, so there a decision in flight says nothing.
        if member.live and any(one.character == member.key for one in decisions.all()):
            check_at(member, max(due.at + member.heartbeat, due.until + 1))
        else:
            yield Idle(at=due.at, server=member.server, persona=member.character, live=member.live)

    def hear(noticed: Noticed) -> Iterator[Exchange] | None:
        learns_from = noticed.member.character.learn_from
        learns = learns_from and noticed.line.human and lists(learns_from, noticed.message.channel)
        return share(noticed) if learns or noticed.attention != "ambient" else None

    return compose(
        after(Noticed, hear),
        after(Spoke, share),
        on(IdleCheck, check),
    )


@stage(emits=Reaction)
def share_reactions(members: Members) -> Operator:
    """Let through, for the mind, only people's reactions to a character's own posts."""

    def is_feedback(reaction: Reaction) -> bool:
        by_character = any(member.user == reaction.user for member in members.present())
        return not by_character and bool(members.authors_of(reaction.channel, reaction.message))

    return branch(Reaction, ops.filter(is_feedback))
