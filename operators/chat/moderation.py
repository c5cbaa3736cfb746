"""Mutes, blocks, and the log of moderators' commands."""

from collections.abc import Iterator
from typing import Any

from reactivex import compose

from quarkmind.model.chat.moderation import (
    CommandGiven,
    CommandLog,
    Restrict,
    Restriction,
    RestrictionEnds,
    restriction_name,
)
from quarkmind.model.chat.tables import Membership
from quarkmind.model.provenance import Erase
from quarkmind.model.table import Table
from quarkmind.operators.chat.records import Lifted
from quarkmind.operators.durable.timers import Timers
from quarkmind.operators.stage import Operator, after, on, stage

MOST_LOGGED = 200


@stage(emits=Lifted)
def apply_restrictions(members: Table[Membership], timers: Timers[Any]) -> Operator:
    """Impose and lift mutes and blocks, which the rules of restraint then read.

    Keyed by server, on its clock. Keeps them in the membership, and a timer for each that ends.
    """

    def restrict(event: Restrict) -> Iterator[Lifted]:
        name = restriction_name(event.scope, event.target)
        yield from lift(event.character, name)
        if event.lift or not (member := members.get(event.character)):
            return
        until = event.at + event.length if event.length else None
        imposed = Restriction(scope=event.scope, target=event.target, by=event.by, until=until)
        members[member.key] = member.but(restrictions=member.restrictions | {name: imposed})
        if until:
            ends = RestrictionEnds(character=member.key, name=name)
            timers.set(f"restriction/{member.key}/{name}", until, ends, member.live)

    def lift(character: str, name: str) -> Iterator[Lifted]:
        if (member := members.get(character)) and name in member.restrictions:
            timers.cancel(f"restriction/{character}/{name}")
            rest = {other: one for other, one in member.restrictions.items() if other != name}
            members[character] = member.but(restrictions=rest)
            yield Lifted(members[character])

    def drop_deleted_channels(erase: Erase) -> Iterator[Lifted]:
        for channel in erase.channels:
            for character in list(members):
                yield from lift(character, restriction_name("channel", channel))

    return compose(
        on(Restrict, restrict),
        on(RestrictionEnds, lambda due: lift(due.character, due.name)),
        after(Erase, drop_deleted_channels),
    )


@stage()
def log_commands(logs: Table[CommandLog]) -> Operator:
    """Keyed by server. Refused and read-only commands stay in the topic, or they would flush it."""

    def log(given: CommandGiven) -> None:
        if given.allowed and not given.read_only:
            earlier = logs.get(given.character, CommandLog()).commands
            logs[given.character] = CommandLog(commands=(*earlier, given)[-MOST_LOGGED:])

    return on(CommandGiven, log)
