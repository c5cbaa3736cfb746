"""Where a character is paused. A pause in a server also covers DMs with that server's members."""

from collections.abc import Awaitable, Callable
from typing import TypeAlias

from quarkmind.model.chat.tables import Channel, Membership
from quarkmind.model.record import SECOND
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat import lookups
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
        """Whether a DM must now be paused or resumed, or None if it is as it should be."""
        self._dms.add(key)
        paused = await self._paused()
        wanted = False
        for server in sorted(paused - self._dms):
            wanted = wanted or await is_member(server, user)
        return None if wanted == (key in paused) else wanted

    async def _paused(self) -> set[str]:
        if wall_clock() - self._read_at > _READ_EVERY:
            self._stored, self._read_at = await self._read(), wall_clock()
        return {key for key in self._stored | self._changed.keys() if self._changed.get(key, True)}

    async def _read(self) -> set[str]:
        paused = set()
        async for row in self._backend.rows("chat.seats"):
            if row.name == self._character:
                member = Membership.model_validate_json(row.payload or b"")
                if member.paused and member.live and member.present:
                    paused.add(row.key)
        for key in paused - self._dms:
            channel = await lookups.row(self._backend, Channel, "chat.channels", key, key)
            if channel and channel.place.kind == "dm":
                self._dms.add(key)
        return paused
