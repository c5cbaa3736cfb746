"""What a chat platform implements, a source and a sink, and what the gateway gives them.

Servers and DMs are named by their key: a server's id, or a DM channel's.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from quarkmind.model.character import Character
from quarkmind.model.chat.audience import Audience
from quarkmind.model.chat.decisions import Action
from quarkmind.model.chat.events import Message
from quarkmind.model.record import Event, Record

Rank = Literal["anyone", "channel", "server"]
"""Who may give a command: anyone, a moderator of the channel that it is given in, or one of the
whole server."""


class Argument(NamedTuple):
    name: str
    description: str
    kind: Literal["text", "duration", "number", "channel", "person"] = "text"
    """A channel or a person is given by id."""
    required: bool = True
    longest: int = 200


class Command(NamedTuple):
    """A command that people can give. A name of two words is a group and its member."""

    name: str
    description: str
    rank: Rank = "anyone"
    arguments: tuple[Argument, ...] = ()
    menu: str | None = None
    """Its title in a message's context menu, which gives the message's id as its argument.

    With no argument it is only in the menu, and its caller holds the message itself.
    """
    read_only: bool = False


class Caller(NamedTuple):
    """Who gave a command, and where."""

    key: str
    channel: str
    user: str
    moderator: bool = False
    """Whether they may manage messages in that channel."""
    readable: Collection[str] = ()
    """The channels whose past messages may be shown to them here."""
    server_moderator: bool = False
    name: str = ""
    message: Message | None = None
    """The one whose menu they used, with its context, if the character may read it."""


class Host(Protocol):
    """The gateway, as one character's source sees it."""

    @property
    def character(self) -> Character:
        """As its file stands now."""

    @property
    def commands(self) -> Sequence[Command]: ...

    def now(self) -> int: ...

    def logged_in(self, user: str) -> None:
        """Give the id of the character's account. Call it before joining or publishing."""

    def join(
        self,
        key: str,
        nickname: str | None = None,
        audiences: tuple[Audience, ...] | None = None,
        server_name: str = "",
    ) -> None:
        """The character is in this server, under this nickname, and can see these channels.

        A repeat does nothing.
        """

    def leave(self, key: str) -> None: ...

    def heeds(self, user: str) -> bool:
        """False for a person who has opted out, so that nothing of theirs need be fetched."""

    async def publish(self, key: str, event: Event) -> None:
        """Send a chat event on, joining its server first if need be. Repeats do no harm.

        Drops messages from channels off the allow-list, and words that were erased or whose
        author has opted out. For a mention or a DM off the allow-list, it records a refusal.
        """

    async def stored_servers(self) -> list[str]:
        """The servers that this account was in when it last ran. Leave those that it has lost."""

    async def held_messages(self, key: str) -> dict[str, list[str]]:
        """The ids of the messages in history, by channel, the latest active channel first."""

    async def held_places(self, key: str) -> set[str]:
        """The channels and threads of which any words are stored. Erase those that have gone."""

    async def run_command(
        self, name: str, caller: Caller, arguments: Mapping[str, str] = {}
    ) -> list[str]:
        """The answer, in blocks of plain text. Only the caller may be shown it."""


class ChatSource(ABC):
    """One account's connection, which turns what happens on a platform into chat events."""

    client: Any = None
    """What the platform's sink is built from."""
    cursor_name: str = "all"
    """Tells apart the cursors of processes that share the account."""

    def __init__(self, host: Host, token: str) -> None:
        self.host, self.token = host, token

    @classmethod
    @abstractmethod
    async def account_name(cls, character: Character, token: str) -> str:
        """Log in and out again, for `doctor`. Raises `QuarkMindError` with the cause."""

    @abstractmethod
    async def run(self, cursor: bytes | None) -> None:
        """Publish events until cancelled, starting with those missed since the saved cursor.

        Raises `InputError` if the platform refuses the account.
        """

    def is_connected(self) -> bool:
        """Whether it is hearing everything now. /ready reports it."""
        return True

    def clock_ahead(self) -> int:
        """By how many milliseconds this machine's clock is ahead of the platform's."""
        return 0

    def trouble(self) -> str | None:
        """What `status` should say of it, as a phrase after its name."""
        return None

    def cursor(self) -> Record | None:
        """How far it has read. Saved as JSON once all that it has published so far is stored."""
        return None

    def character_changed(self) -> None:
        """The character's file was edited."""
        return

    async def serves(self, key: str, channel: str | None) -> bool:
        """Whether this process posts there. It may wait until the connection is up."""
        return True

    async def is_member(self, key: str, user: str) -> bool:
        """Whether a person is in a server, where a pause covers their DMs too. If unsure, yes."""
        return True


class Part(NamedTuple):
    """One request's worth of an action."""

    text: str
    number: int
    nonce: str
    """The same on every attempt, for a platform that can drop a repeat."""
    allow_pings: bool


class Undeliverable(Exception):
    """The action has failed for good. The message says why, for the record."""

    def __init__(self, reason: str, status: int | None = None, forbidden: bool = False) -> None:
        super().__init__(reason)
        self.status = status
        """The HTTP status, if the platform itself refused."""
        self.forbidden = forbidden
        """Whether the account lacks a permission that a moderator could give it."""


class Unavailable(Exception):
    """The platform did not answer, and may on another attempt."""


class ChatSink(ABC):
    """Carries out actions on a platform. The gateway orders, retries and records them."""

    def __init__(self, client: Any) -> None:
        self.client = client

    @abstractmethod
    async def deliver(self, action: Action, part: Part) -> None:
        """Make one attempt. Raises `Undeliverable` or `Unavailable`."""

    def split(self, action: Action) -> list[str]:
        """The action's text, as the parts that will be delivered."""
        return [action.text]

    async def posted_since(self, channel: str, at: int) -> list[str]:
        """The texts of its own posts, so that a part is not posted again after a crash."""
        return []

    async def show_typing(self, channel: str) -> None:
        """Called every few seconds while an answer is being written, until `Undeliverable`."""
        return

    async def tell_owner(self, text: str) -> None:
        """Send the account's owner a private message."""
        return
