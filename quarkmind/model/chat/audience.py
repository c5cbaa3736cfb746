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
_SOMEONE_ELSE = -1


class Permission(Record):
    """One permission in one channel. Each field overrides those above it."""

    everyone: bool = True
    granted: Roles = 0
    denied: Roles = 0
    allowed: Roles = 0
    people: dict[int, bool] = {}

    def holders(self, person: int) -> list[_Case]:
        if person in self.people:
            return [_ANYONE] * self.people[person]
        return [(0, self.allowed), (self.denied, None if self.everyone else self.granted)]

    def others(self, person: int) -> list[_Case]:
        if person in self.people:
            return [_ANYONE] * (not self.people[person])
        ungranted: list[_Case] = [] if self.everyone else [(self.allowed | self.granted, None)]
        return [(self.allowed, self.denied), *ungranted]

    def implies(self, other: "Permission") -> bool:
        """Whether nobody can hold this and lack the other."""
        return not any(
            all(some is None or some & ~(without | nor) for some in (having, also))
            for person in {_SOMEONE_ELSE, *self.people, *other.people}
            for without, having in self.holders(person)
            for nor, also in other.others(person)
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
