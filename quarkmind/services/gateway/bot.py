"""One character on its platform: a source, a sink, and the decisions that are meant for it."""

import asyncio
import logging

from quarkmind.model.character import Character
from quarkmind.model.chat.decisions import Action, Observation, Refusal
from quarkmind.model.chat.events import Mode, Undelivered
from quarkmind.model.chat.platform import Undeliverable
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.gateway.delivery import Delivery
from quarkmind.services.gateway.outbox import Outbox
from quarkmind.services.gateway.platforms import platform_of
from quarkmind.services.gateway.presence import Presence
from quarkmind.wall_clock import today, wall_clock

log = logging.getLogger(__name__)

_TYPING_LASTS = 8  # seconds


class Bot:
    def __init__(
        self,
        character: Character,
        backend: Backend,
        outbox: Outbox,
        opted_out: set[str],
        shadow: bool,
    ) -> None:
        mode: Mode = "shadow" if shadow else "live"
        self.presence = Presence(character, mode, backend, outbox, opted_out)
        self.source = self.presence.source
        self._sink = platform_of(character).sink_type()(self.source.client)
        self._backend, self._outbox, self._shadow = backend, outbox, shadow
        self._delivery = Delivery(self._sink, backend, character.platform)
        self._cursor = f"{character.platform}.cursors", character.key, self.source.cursor_name
        self._thinking: set[str] = set()

    @property
    def character(self) -> Character:
        return self.presence.character

    async def run(self) -> None:
        """Stay connected until cancelled. Raises `QuarkMindError` if the platform refuses it."""
        await self.source.run(await self._backend.get_row(*self._cursor))

    async def save_cursor(self) -> None:
        if cursor := self.source.cursor():
            await self._outbox.flush()
            await self._backend.put_row(*self._cursor, cursor)

    async def act(self, key: str, action: Action) -> None:
        if action.mode != "live" or not await self._speaks_in(key, action.channel):
            return
        try:
            await self._delivery.carry_out(action, self.character.allow_pings)
        except Undeliverable as cause:
            where = {"character": action.character, "channel": action.channel, "reason": str(cause)}
            log.warning("could not post", extra=where)
            self.presence.undelivered[key] = Undelivered(
                at=wall_clock(), decision=action.id, **where
            )
            self._outbox.put(key, self.presence.undelivered[key])
        else:
            self.presence.undelivered.pop(key, None)

    async def show_typing(self, key: str, seen: Observation) -> None:
        """Show typing until the decision is made. Only for direct messages, which it answers."""
        if seen.help_desk or not seen.direct:
            return
        self._thinking.add(seen.id)
        try:
            if await self._speaks_in(key, seen.channel.id):
                while seen.id in self._thinking and wall_clock() < (seen.expires or 0):
                    await self._sink.show_typing(seen.channel.id)
                    await asyncio.sleep(_TYPING_LASTS)
        except Undeliverable:
            return  # the post will meet the same trouble, and record it
        finally:
            self._thinking.discard(seen.id)

    def decided(self, decision: str) -> None:
        self._thinking.discard(decision)

    async def tell_owner(self, key: str, refusal: Refusal) -> None:
        """A private message about a spent budget, once a day."""
        if not await self._delivery.claim(refusal.character, f"budget@{today()}"):
            return
        log.warning("budget spent", extra={"character": refusal.character, "cause": refusal.reason})
        if await self._speaks_in(key, refusal.channel):
            await self._sink.tell_owner(
                f"{self.character.name} is silent until midnight UTC: {refusal.reason}. To "
                "allow more, raise [budget] in its file, or QUARKMIND_DAILY_DOLLARS and "
                "QUARKMIND_DAILY_TOKENS for the total."
            )

    async def _speaks_in(self, key: str, channel: str | None) -> bool:
        return not self._shadow and await self.source.serves(key, channel)
