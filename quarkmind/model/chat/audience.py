"""Who can read each channel, and so where its words may be shown.

A bot is not told who holds which role. So "everybody" is anyone, with any set of roles.

A **scope** says where some words come from: places, with spaces between them. Each is a channel,
`CHANNEL/THREAD` for a thread that its channel's readers can read, or a place with readers of its
own, such as a DM. Words with an empty scope may be shown anywhere in their server.
"""

from collections.abc import Iterable
from typing import TypeAlias

from quarkmind.model.record import Id, Record

Roles: TypeAlias = int
"""A set of roles, with a bit for each. Roles and people are numbered afresh in each `Join`."""
_Case: TypeAlias = tuple[Roles, Roles | None]
"""Those who have none of the first roles, and one of the second if they are given."""
_ANYONE: _Case = (0, None)


class Permission(Record):
    """One permission in one channel. Each field overrides those above it."""

    everyone: bool = True
    granted: Roles = 0
    denied: Roles = 0
    allowed: Roles = 0
    people: dict[int, bool] = {}

    def holders(self, own: bool | None) -> list[_Case]:
        """Among those for whom `people` says this, or nothing."""
        if own is not None:
            return [_ANYONE] * own
        return [(0, self.allowed), (self.denied, None if self.everyone else self.granted)]

    def others(self, own: bool | None) -> list[_Case]:
        if own is not None:
            return [_ANYONE] * (not own)
        ungranted: list[_Case] = [] if self.everyone else [(self.allowed | self.granted, None)]
        return [(self.allowed, self.denied), *ungranted]

    def implies(self, other: "Permission") -> bool:
        """Whether nobody can hold this and lack the other."""
        named = [*(self.people | other.people)]
        kinds = {
            (None, None),
            *zip(map(self.people.get, named), map(other.people.get, named), strict=True),
        }
        return not any(
            all(some is None or some & ~(without | nor) for some in (having, also))
            for here, there in kinds
            for without, having in self.holders(here)
            for nor, also in other.others(there)
        )


class Audience(Record):
    """The readers of a channel. With its defaults, every member."""

    channel: Id
    name: str = ""
    age_restricted: bool = False
    view: Permission = Permission()
    history: tuple[Permission, ...] = ()
    """What else it takes to read past messages."""

    def can_read(self, other: "Audience") -> bool:
        """Whether everybody who sees this channel can read the other and its history."""
        of_age = self.age_restricted or not other.age_restricted
        return of_age and all(map(self.view.implies, (other.view, *other.history)))


class Showable(Record):
    """The places whose words may be shown in one place, at one moment."""

    places: tuple[str, ...] = ()
    but_for: tuple[str, ...] = ()
    """Threads that do not go with their channel."""

    def among(self, scopes: Iterable[str]) -> list[str]:
        places = set(self.places)

        def allows(place: str) -> bool:
            channel, _, thread = place.partition("/")
            return place in places or (channel in places and thread not in self.but_for)

        return [scope for scope in scopes if all(map(allows, scope.split()))]

    def allows(self, scope: str) -> bool:
        return bool(self.among([scope]))


def joined(scopes: Iterable[str]) -> str:
    """The scope of what is made from words of all these."""
    return " ".join(dict.fromkeys(" ".join(scopes).split()))


def channels_in(scope: str) -> list[str]:
    """Its places, with each open thread counted as its channel."""
    return [place.partition("/")[0] for place in scope.split()]
