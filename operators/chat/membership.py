"""Which characters are in a server."""

from dataclasses import dataclass

from reactivex import compose

from quarkmind.model.chat.events import Join, Leave, Pause
from quarkmind.model.chat.tables import ChannelState, Membership
from quarkmind.model.table import Table
from quarkmind.operators.stage import Operator, before, stage

_NO_STATE = ChannelState()


@dataclass(frozen=True)
class Members:
    """A server's characters, and what each has read and written in each channel."""

    table: Table[Membership]
    states: Table[ChannelState]

    def __getitem__(self, character: str) -> Membership:
        return self.table[character]

    def present(self) -> list[Membership]:
        return [member for member in self.table.values() if member.present]

    def state_in(self, channel: str, member: Membership) -> ChannelState:
        return self.states.get(f"{channel}/{member.key}", _NO_STATE)

    def change_state(self, channel: str, member: Membership, **changes: object) -> None:
        self.states[f"{channel}/{member.key}"] = self.state_in(channel, member).but(**changes)

    def authors_of(self, channel: str, message: str) -> list[Membership]:
        """The present character that lately wrote this message, if one did."""
        return [one for one in self.present() if message in self.state_in(channel, one).own]


@stage(emits=(Join, Leave, Pause))
def track_members(members: Table[Membership]) -> Operator:
    """Follow joins, departures and pauses.

    Keyed by server. A character that leaves keeps its rows, so it loses nothing if it returns.
    """

    def join(event: Join) -> None:
        for other in members.keys() - set(event.cast) if event.cast else ():
            change(other, present=False)
        before = members.get(event.character.key)
        members[event.character.key] = Membership(
            server=event.server,
            character=event.character,
            user=event.user,
            mode=event.mode,
            nickname=event.nickname,
            paused=before.paused if before else False,
            decisions=before.decisions if before else 0,
            restrictions=before.restrictions if before else {},
            staff_channel=before.staff_channel if before else None,
        )

    def change(character: str, **changes: bool) -> None:
        if member := members.get(character):
            members[character] = member.but(**changes)

    return compose(
        before(Join, join),
        before(Leave, lambda event: change(event.character, present=False)),
        before(Pause, lambda event: change(event.character, paused=event.paused)),
    )
