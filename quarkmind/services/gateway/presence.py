"""One character's side of the gateway: the servers it is in, and what may be published of them."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from cachetools import TTLCache

from quarkmind.model.character import Character
from quarkmind.model.chat.access import may_use, quotable, showable_in, why_not_allowed
from quarkmind.model.chat.audience import Audience
from quarkmind.model.chat.decisions import Action, Layer, Refusal
from quarkmind.model.chat.events import (
    Join,
    Leave,
    Message,
    Mode,
    Notices,
    Pause,
    Place,
    Reaction,
    Typing,
    Undelivered,
)
from quarkmind.model.chat.moderation import Restrict
from quarkmind.model.chat.platform import Caller, Command
from quarkmind.model.chat.topics import REFUSALS
from quarkmind.model.provenance import Edit, Source
from quarkmind.model.record import HOUR, SECOND, Event
from quarkmind.operators.tables.tombstones import author_tombstone
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat import lookups
from quarkmind.services.chat.forgetting import TOMBSTONES, forgotten_at
from quarkmind.services.chat.lookups import live_memberships
from quarkmind.services.gateway.commands.dispatch import COMMANDS, answer
from quarkmind.services.gateway.commands.request import Request
from quarkmind.services.gateway.dm_rules import DmRules
from quarkmind.services.gateway.outbox import Outbox
from quarkmind.services.gateway.platforms import platform_of, token_of
from quarkmind.wall_clock import wall_clock

log = logging.getLogger(__name__)

_REJOIN_AFTER = 12 * HOUR  # an idle DM expires after a day at the soonest, membership and all
_BLOCKED = "a moderator blocked the author in one of its servers"
_JOIN_TAKES = 2 * SECOND
_CHECK_EVERY = 60 * SECOND  # that its membership is still stored; and at each mention


class _Standing(NamedTuple):
    nickname: str | None
    audiences: tuple[Audience, ...] | None
    server_name: str


class Presence:
    """The `Host` of a platform's source."""

    def __init__(
        self,
        character: Character,
        mode: Mode,
        backend: Backend,
        outbox: Outbox,
        opted_out: set[str],
    ) -> None:
        self.character = character
        self._mode, self._backend, self._outbox, self._opted_out = mode, backend, outbox, opted_out
        self.undelivered: dict[str, Undelivered] = {}
        """By key, where its last action failed."""
        self.mentions: TTLCache[str, int] = TTLCache(maxsize=50_000, ttl=3600)
        """When each recent mention or DM was sent, by id."""
        self._user = ""
        self._checked: dict[str, int] = {}
        self._joined: dict[str, _Standing] = {}  # by key
        self._announced: dict[str, int] = {}
        self._dm_rules = DmRules(backend, character.key)
        self.source = platform_of(character).source_type()(self, token_of(character))

    @property
    def commands(self) -> Sequence[Command]:
        return [command for command, _ in COMMANDS.values()]

    def now(self) -> int:
        return wall_clock()

    def logged_in(self, user: str) -> None:
        self._user = user

    def join(
        self,
        key: str,
        nickname: str | None = None,
        audiences: tuple[Audience, ...] | None = None,
        server_name: str = "",
    ) -> None:
        if self._joined.get(key) != (standing := _Standing(nickname, audiences, server_name)):
            self._joined[key] = standing
            self._announce(key)

    def leave(self, key: str, kept: bool = False) -> None:
        self._joined.pop(key, None)
        self._announced.pop(key, None)
        self._checked.pop(key, None)
        self._dm_rules.left(key)
        self._outbox.put(key, Leave(at=self.now(), character=self.character.key, kept=kept))

    def leave_all(self) -> None:
        """It stops running. What it has learned stays."""
        for key in list(self._joined):
            self.leave(key, kept=True)

    def become(self, character: Character) -> None:
        self.character = character
        for key in self._joined:
            self._announce(key)
        self.source.character_changed()

    def may_show(self, key: str, action: Action) -> bool:
        """By what it can see now. Chat may have decided before it heard of a change."""
        if (
            not (action.scope and key in self._joined)
            or (seen := self._joined[key].audiences) is None
        ):
            return True
        here, character = Place(id=action.channel, parent=action.parent), self.character
        return showable_in(here, character, quotable(character, seen)).allows(action.scope)

    def heeds(self, user: str) -> bool:
        return user not in self._opted_out

    async def publish(self, key: str, event: Event) -> None:
        match event:
            case Message():
                direct = self._user in event.mentions or event.channel.kind == "dm"
                allowed = may_use(self.character, event.channel)
                if not ((allowed or direct) and self.heeds(event.author.id)):
                    return
                if self._is_backfilled(event) and await self._forgotten(key, [event.source]):
                    return
                if not allowed:
                    reason = why_not_allowed(self.character, event.channel)
                    self._refuse_unread(key, event, "allow-list", reason)
                    return
                if direct:
                    self.mentions[event.id] = event.at
                if direct or self.now() - self._checked.get(key, 0) > _CHECK_EVERY:
                    await self._rejoin_if_lost(key)
                if event.channel.kind == "dm" and event.author.id != self._user:
                    await self._match_pauses(key, event.author.id)
                    if self._dm_rules.blocks(event.author.id):
                        self._refuse_unread(key, event, "blocked", _BLOCKED)
                        return
                event = await self._without_erased_context(key, event)
                event = event.but(seen_by=self.character.key, ingested=self.now())
            case Notices():
                erased = await self._erased(key, [message.source for message in event.messages])
                event = event.but(messages=tuple(m for m in event.messages if m.id not in erased))
            case Undelivered():
                self.undelivered[key] = event
            case Edit(author=user) | Reaction(user=user) | Typing(user=user):
                if not self.heeds(user):
                    return
        self._put(key, event)

    async def stored_servers(self) -> list[str]:
        try:
            members = await live_memberships(self._backend, self.character.key)
            keys = [member.server for member in members if member.user == self._user]
            return [key for key in keys if not await lookups.is_dm(self._backend, key)]
        except Exception as error:
            log.warning("could not read its servers", extra={"cause": repr(error)})
            return []

    async def held_messages(self, key: str) -> dict[str, list[str]]:
        lines = defaultdict[str, list[tuple[int, str]]](list)
        try:
            async for row in lookups.history_lines(self._backend, key):
                line = row.value
                if line.attention:  # or it is erased
                    lines[row.name].append((line.at, line.id))
        except Exception as error:  # an outage of the backend must not end the connection
            log.warning("could not read history", extra={"cause": repr(error)})
        by_activity = sorted(lines, key=lambda channel: max(lines[channel]), reverse=True)
        return {channel: [id_ for _, id_ in sorted(lines[channel])] for channel in by_activity}

    async def held_places(self, key: str) -> set[str]:
        try:
            return await lookups.held_places(self._backend, key)
        except Exception as error:
            log.warning("could not read its channels", extra={"cause": repr(error)})
            return set()

    async def run_command(
        self, name: str, caller: Caller, arguments: Mapping[str, str] = {}
    ) -> list[str]:
        if message := caller.message:
            erased = await self._erased(caller.key, [message.source])
            kept = None if erased else await self._without_erased_context(caller.key, message)
            caller = caller._replace(message=kept)
        request = Request(
            self._backend,
            self.character,
            caller,
            arguments,
            partial(self._put, caller.key),
            self._set_paused,
            self._opted_out.add,
            self.undelivered.get(caller.key),
        )
        return await answer(name, request)

    def _announce(self, key: str) -> None:
        self._announced[key] = self.now()
        where = {"server": key, "user": self._user, **self._joined[key]._asdict()}
        self._outbox.put(
            key, Join(at=self.now(), character=self.character, mode=self._mode, **where)
        )

    def _put(self, key: str, event: Event) -> None:
        if key not in self._joined:
            self.join(key)
        elif self.now() - self._announced[key] > _REJOIN_AFTER:
            self._announce(key)
        if isinstance(event, Restrict):
            self._dm_rules.note_order(key, event)
        self._outbox.put(key, event)

    def _refuse_unread(self, key: str, message: Message, layer: Layer, reason: str) -> None:
        """Record who addressed it and may not, and nothing that they said."""
        refusal = Refusal(
            at=message.at,
            character=self.character.key,
            channel=message.channel.id,
            layer=layer,
            reason=reason,
            messages=(message.id,),
            people={message.author.id: message.author.name},
        )
        self._outbox.put(key, refusal, REFUSALS)

    async def _rejoin_if_lost(self, key: str) -> None:
        """A store that was rebuilt from the topics lacks a join that is older than they are."""
        if self.now() - self._announced.get(key, self.now()) < _JOIN_TAKES:
            return
        self._checked[key] = self.now()
        try:
            async with asyncio.timeout(1):
                stored = await self._backend.row(lookups.MEMBERS, key, self.character.key)
        except Exception as error:
            log.warning("could not read its membership", extra={"cause": repr(error)})
            return
        if stored is None and key in self._joined:
            log.warning("its membership is not stored, so it joins again", extra={"server": key})
            self._announce(key)

    def _set_paused(self, key: str, paused: bool) -> None:
        self._dm_rules.note(key, paused)
        self._put(key, Pause(at=self.now(), character=self.character.key, paused=paused))

    def _is_backfilled(self, message: Message) -> bool:
        """Only such a message can be from before its author was forgotten."""
        return not self.source.is_connected() or self.now() - message.at > 10 * SECOND

    async def _match_pauses(self, dm: str, user: str) -> None:
        try:
            paused = await self._dm_rules.change_for_dm(dm, user, self.source.is_member)
        except Exception as error:  # the message must reach the outbox, which waits out an outage
            log.warning("could not read where it is paused", extra={"cause": repr(error)})
            return
        if paused is not None:
            self._set_paused(dm, paused)

    async def _without_erased_context(self, key: str, message: Message) -> Message:
        """The platform still has what people asked to have erased here, and its replies to that."""
        if not message.context:
            return message
        erased = await self._erased(key, [quoted.source for quoted in message.context])
        erased |= {
            q.id for q in message.context if q.author.id == self._user and q.reply_to in erased
        }
        return message.but(context=tuple(q for q in message.context if q.id not in erased))

    async def _erased(self, key: str, sources: Sequence[Source]) -> set[str]:
        """The messages among these that must stay out. All of them, if that cannot be told."""
        forgotten = await self._forgotten(key, sources)
        return {
            source.message
            for source in sources
            if forgotten is None or source.message in forgotten or not self.heeds(source.author)
        }

    async def _forgotten(self, key: str, sources: Sequence[Source]) -> set[str] | None:
        """The messages whose authors were forgotten since. None if the tables cannot be read."""
        until = {}
        try:
            for author in {source.author for source in sources}:
                place = (TOMBSTONES, key, author_tombstone(author))
                stone = await self._backend.row(*place)  # all format 1 has
                everywhere = await forgotten_at(self._backend, author)
                until[author] = max(stone.at if stone else -1, everywhere or -1)
        except Exception as error:
            log.warning("could not read who was forgotten", extra={"cause": repr(error)})
            return None
        return {s.message for s in sources if s.at <= until[s.author]}
