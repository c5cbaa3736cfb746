"""What servers' moderators have ordered that also holds in DMs: pauses and blocks."""

from collections.abc import Awaitable, Callable
from typing import TypeAlias

from quarkmind.model.chat.moderation import Restrict
from quarkmind.model.record import FOREVER, SECOND
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat import lookups
from quarkmind.services.chat.lookups import live_memberships
from quarkmind.wall_clock import wall_clock

IsMember: TypeAlias = Callable[[str, str], Awaitable[bool]]

_READ_EVERY = 15 * SECOND  # for orders given through another process


class DmRules:
    def __init__(self, backend: Backend, character: str) -> None:
        self._backend, self._character = backend, character
        self._stored: set[str] = set()
        self._read_at = 0
        self._changed: dict[str, bool] = {}  # by this process, which the table may not show yet
        self._dms: set[str] = set()
        # Until when each person is blocked, by server: as stored, and as this process has ordered.
        self._blocks: dict[str, dict[str, int]] = {}
        self._ordered: dict[str, dict[str, int]] = {}

    def note_order(self, key: str, order: Restrict) -> None:
        if order.scope == "person":
            until = 0 if order.lift else order.until or FOREVER
            self._ordered.setdefault(order.target, {})[key] = until

    def blocks(self, user: str) -> bool:
        """Whether any server does, whether or not they are still in it."""
        ends = self._blocks.get(user, {}) | self._ordered.get(user, {})
        return max(ends.values(), default=0) > wall_clock()

    def note(self, key: str, paused: bool) -> None:
        self._changed[key] = paused

    def left(self, key: str) -> None:
        self._changed.pop(key, None)
        self._stored.discard(key)

    async def change_for_dm(self, key: str, user: str, is_member: IsMember) -> bool | None:
        """Whether a DM must now be paused or resumed, or None if it runs and should.

        A paused one is paused again each time, since an idle DM's rows expire.
        """
        self._dms.add(key)
        paused = await self._paused()
        wanted = False
        for server in sorted(paused - self._dms):
            wanted = wanted or await is_member(server, user)
        return wanted if wanted or key in paused else None

    async def _paused(self) -> set[str]:
        if wall_clock() - self._read_at > _READ_EVERY:
            self._stored, self._read_at = await self._read(), wall_clock()
        return {key for key in self._stored | self._changed.keys() if self._changed.get(key, True)}

    async def _read(self) -> set[str]:
        members = await live_memberships(self._backend, self._character)
        paused = {member.server for member in members if member.paused}
        self._blocks = {}
        for member in members:
            for one in member.restrictions.values():
                if one.scope == "person":
                    self._blocks.setdefault(one.target, {})[member.server] = one.until or FOREVER
        self._dms |= {key for key in paused - self._dms if await lookups.is_dm(self._backend, key)}
        return paused
