"""Tells the mind what to remember, and when it has time to think."""

from collections.abc import Iterator
from typing import Any

from reactivex import compose

from quarkmind.model.chat.access import may_answer, may_use
from quarkmind.model.chat.experiences import Exchange, Idle
from quarkmind.model.chat.tables import Decision, IdleCheck, Membership
from quarkmind.model.table import Table
from quarkmind.operators.chat.records import Noticed, Spoke
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.durable.cooldown import Cooldowns
from quarkmind.operators.durable.request_reply import Requests
from quarkmind.operators.durable.timers import Timers
from quarkmind.operators.stage import Operator, after, on, stage

IDLE_HEARTBEATS = 5


@stage(emits=(Exchange, Idle))
def share_experience(
    members: Table[Membership],
    decisions: Requests[Decision],
    cooldowns: Cooldowns,
    timers: Timers[Any],
    clock: Clock,
) -> Operator:
    """Pass on the lines of a character's conversations, and five idle heartbeats later say so.

    Keyed by server, on its clock. Keeps a timer for each character. A heartbeat is idle unless
    the character is addressed in it, so talk among others never holds growth back.
    """

    def share(heard: Noticed | Spoke) -> Iterator[Exchange]:
        member, line, place = heard.member, heard.line, heard.message.channel
        if member.paused or not line.text or not may_use(member.character, place):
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

    return compose(
        after(Noticed, lambda noticed: None if noticed.attention == "ambient" else share(noticed)),
        after(Spoke, share),
        on(IdleCheck, check),
    )
