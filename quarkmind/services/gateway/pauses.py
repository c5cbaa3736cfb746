"""Where a character is paused. A pause in a server also covers DMs with that server's members."""

from collections.abc import Awaitable, Callable
from typing import TypeAlias

from quarkmind.model.record import SECOND
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat import lookups
from quarkmind.services.chat.lookups import live_memberships
from quarkmind.wall_clock import wall_clock

IsMember: TypeAlias = Callable[[str, str], Awaitable[bool]]

_READ_EVERY = 15 * SECOND  # for pauses made through another process


class Pauses:
    def __init__(self, backend: Backend, character: str) -> None:
        self._backend, self._character = backend, character
        self._stored: set[str] = set()
        self._read_at = 0
        self._changed: dict[str, bool] = {}  # by this process, which the table may not show yet
        self._dms: set[str] = set()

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
        self._dms |= {key for key in paused - self._dms if await lookups.is_dm(self._backend, key)}
        return paused
