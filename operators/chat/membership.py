"""Which characters are in a server."""

from reactivex import compose

from quarkmind.model.chat.events import Join, Leave, Pause
from quarkmind.model.chat.tables import Allowance, ChannelState, ChatTables, Membership
from quarkmind.operators.stage import Operator, after

_NO_STATE = ChannelState()
_UNUSED = Allowance()


def track_members(tables: ChatTables) -> Operator:
    """Follow joins, departures and pauses.

    Keyed by server. A character that leaves keeps its rows, so it loses nothing if it returns.
    """

    def join(event: Join) -> None:
        for other in tables.members.keys() - set(event.cast) if event.cast else ():
            change(other, present=False)
        before = tables.members.get(event.character.key)
        tables.members[event.character.key] = Membership(
            server=event.server,
            character=event.character,
            user=event.user,
            mode=event.mode,
            paused=before.paused if before else False,
            decisions=before.decisions if before else 0,
        )

    def change(character: str, **changes: bool) -> None:
        if member := tables.members.get(character):
            tables.members[character] = member.but(**changes)

    return compose(
        after(Join, join),
        after(Leave, lambda event: change(event.character, present=False)),
        after(Pause, lambda event: change(event.character, paused=event.paused)),
    )


def present(tables: ChatTables) -> list[Membership]:
    return [member for member in tables.members.values() if member.present]


def state_in(tables: ChatTables, channel: str, member: Membership) -> ChannelState:
    return tables.channel_states.get(f"{channel}/{member.key}", _NO_STATE)


def allowance_of(tables: ChatTables, member: Membership) -> Allowance:
    return tables.allowances.get(member.key, _UNUSED)
