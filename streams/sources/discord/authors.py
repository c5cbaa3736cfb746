"""Who wrote a message. Discord sends roles and nicknames over the gateway, but never over REST."""

import discord
from cachetools import TTLCache

from quarkmind.model.chat.events import Author
from quarkmind.streams.sources.discord.fetching import try_to_fetch

_UNKNOWN_MEMBER = 10007
_LONGEST_WAIT = 10  # seconds; without its author's roles, a mention may be refused


class Authors:
    def __init__(self) -> None:
        self._members: TTLCache[tuple[int, int], Author | None] = TTLCache(maxsize=10_000, ttl=600)
        """By server and user. None for someone who is not in the server."""

    async def of(self, message: discord.Message) -> Author:
        user, guild = message.author, message.guild
        if isinstance(user, discord.Member):
            author = self._members[user.guild.id, user.id] = _author(user)
            return author
        if guild is None or message.webhook_id:
            return _author(user)
        fetched = try_to_fetch("a member", self._member(guild, user.id), _LONGEST_WAIT)
        return await fetched or _author(user)

    async def is_absent(self, guild: discord.Guild, user: int) -> bool:
        """Whether Discord says that this person is not in the server."""

        async def ask() -> bool:
            return await self._member(guild, user) is None

        return bool(await try_to_fetch("a member", ask()))

    def name_of(self, guild: discord.Guild, user: int) -> str | None:
        author = self._members.get((guild.id, user))
        return author.name if author else None

    def clear(self) -> None:
        self._members.clear()

    async def _member(self, guild: discord.Guild, user: int) -> Author | None:
        try:
            return self._members[guild.id, user]
        except KeyError:
            pass
        try:
            author = _author(await guild.fetch_member(user))
        except discord.NotFound as error:
            if error.code != _UNKNOWN_MEMBER:
                raise
            author = None
        self._members[guild.id, user] = author
        return author


def _author(user: discord.User | discord.Member) -> Author:
    author = Author(id=str(user.id), name=user.display_name, bot=user.bot)
    if not isinstance(user, discord.Member):
        return author
    allowed = user.guild_permissions  # the owner and administrators have them all
    return author.but(
        roles=tuple(label for role in user.roles for label in (str(role.id), role.name)),
        staff=allowed.manage_guild or allowed.manage_messages,
    )
