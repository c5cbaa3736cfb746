"""What a command's handler is given, and how it is declared."""

from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple, TypeAlias

from quarkmind.model.character import Character
from quarkmind.model.chat.events import Undelivered
from quarkmind.model.chat.platform import Argument, Caller, Command, Rank
from quarkmind.model.record import Event
from quarkmind.operators.chat.membership import Membership
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat import lookups
from quarkmind.wall_clock import wall_clock


class Rejected(Exception):
    """The command was not carried out. The message tells the caller why."""


class Forbidden(Rejected):
    """The caller lacks a permission."""


class Request(NamedTuple):
    backend: Backend
    character: Character
    caller: Caller
    arguments: Mapping[str, str]
    publish: Callable[[Event], None]
    """Under the caller's key, in order with its messages."""
    set_paused: Callable[[str, bool], None]
    opt_out: Callable[[str], None]
    undelivered: Undelivered | None

    def require(self, rank: Rank) -> None:
        if rank != "anyone" and not self.caller.moderator:
            raise Forbidden("That takes the Manage Messages permission.")
        if rank == "server" and not self.caller.server_moderator:
            raise Forbidden(
                "That reaches beyond this channel, so it takes the Manage Messages permission "
                "in the whole server."
            )

    def order(self, kind: type[Event], **fields: object) -> None:
        """Publish a moderator's order in the caller's name."""
        signed = {"at": wall_clock(), "character": self.character.key, "by": self.caller.user}
        self.publish(kind.model_validate(signed | fields))

    async def member(self) -> Membership | None:
        place = lookups.MEMBERS, self.caller.key, self.character.key
        return await self.backend.row(*place)


Handler: TypeAlias = Callable[[Request], Awaitable[list[str]]]


class Commands(dict[str, tuple[Command, Handler]]):
    def add(
        self,
        name: str,
        description: str,
        *arguments: Argument,
        rank: Rank = "anyone",
        menu: str | None = None,
        read_only: bool = False,
    ) -> Callable[[Handler], Handler]:
        def register(handle: Handler) -> Handler:
            self[name] = Command(name, description, rank, arguments, menu, read_only), handle
            return handle

        return register
