"""Mutes, blocks, and the log of moderators' commands."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, ClassVar

from reactivex import compose

from quarkmind.model.chat.moderation import CommandGiven, Restrict
from quarkmind.model.durable import Due, Timer
from quarkmind.model.provenance import Erase
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.chat.membership import Members, Membership, Restriction, restriction_name
from quarkmind.operators.durable.timers import Timers
from quarkmind.operators.stage import Operator, before, on, stage
from quarkmind.operators.tables.rules import Exempt, Times

MOST_LOGGED = 200


@dataclass(slots=True)
class Lifted:
    """A mute or a block has ended."""

    member: Membership


class RestrictionEnds(Due):
    character: str
    name: str


class CommandLog(Record):
    """The latest commands that changed something, oldest first."""

    bulky: ClassVar[bool] = True

    commands: tuple[CommandGiven, ...] = ()


@dataclass(frozen=True)
class ModerationTables:
    restriction_timers: Annotated[
        Table[Timer[RestrictionEnds]], Times()
    ]  # by character/restriction
    commands: Annotated[
        Table[CommandLog], Times(calendar=True), Exempt("it records who gave which command")
    ]  # by character


@stage(emits=Lifted)
def apply_restrictions(tables: ModerationTables, members: Members) -> Operator:
    """Impose and lift mutes and blocks, which the rules of restraint then read.

    Keyed by server, on its clock. Keeps them in the membership, and a timer for each that ends.
    """
    timers = Timers(tables.restriction_timers, RestrictionEnds)

    def restrict(event: Restrict) -> Iterator[Lifted]:
        name = restriction_name(event.scope, event.target)
        yield from lift(event.character, name)
        if event.lift or not (member := members.get(event.character)):
            return
        until = event.until
        imposed = Restriction(scope=event.scope, target=event.target, by=event.by, until=until)
        members[member.key] = member.but(restrictions=member.restrictions | {name: imposed})
        if until:
            ends = RestrictionEnds(character=member.key, name=name)
            timers.set(f"{member.key}/{name}", until, ends)

    def lift(character: str, name: str) -> Iterator[Lifted]:
        if (member := members.get(character)) and name in member.restrictions:
            timers.cancel(f"{character}/{name}")
            rest = {other: one for other, one in member.restrictions.items() if other != name}
            members[character] = member.but(restrictions=rest)
            yield Lifted(members[character])

    def drop_deleted_channels(erase: Erase) -> Iterator[Lifted]:
        for channel in erase.channels:
            for character in members.members:
                yield from lift(character, restriction_name("channel", channel))

    return compose(
        on(Restrict, restrict),
        timers.fire(),
        on(RestrictionEnds, lambda due: lift(due.character, due.name)),
        before(Erase, drop_deleted_channels),
    )


@stage()
def log_commands(tables: ModerationTables) -> Operator:
    """Keyed by server. Refused and read-only commands stay in the topic, or they would flush it."""
    logs = tables.commands

    def log(given: CommandGiven) -> None:
        if given.allowed and not given.read_only:
            earlier = logs.get(given.character, CommandLog()).commands
            logs[given.character] = CommandLog(commands=(*earlier, given)[-MOST_LOGGED:])

    return on(CommandGiven, log)
