"""Discord as a chat sink."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import aiohttp
import discord
from cachetools import TTLCache

from quarkmind.model.chat.action_kinds import ACTION_KINDS
from quarkmind.model.chat.decisions import Action
from quarkmind.model.chat.platform import ChatSink, Part, Unavailable, Undeliverable
from quarkmind.model.record import SECOND

_NETWORK_ERRORS = (discord.HTTPException, aiohttp.ClientError, OSError)
_FORBIDDEN_FOR = 600  # seconds; Discord bans an address that is refused too often
_NO_PERMISSION = (50001, 50013)
_NEEDS = {
    "post": "View Channel and Send Messages, or Send Messages in Threads",
    "react": "Add Reactions and Read Message History",
}
_REPLY_NEEDS_HISTORY = 160002
_REACTION_BLOCKED = 90001  # by one person, and so no sign of a missing permission
_CAUSES = {
    10003: "the channel is gone",
    10008: "the message is gone",
    10014: "Discord knows no such emoji",
    50007: "the person does not take DMs",
    50083: "the thread is archived",
    _REACTION_BLOCKED: "the person has blocked it",
    160005: "the thread is locked",
}
_CUSTOM = r"<a?:(?P<full>\w+):(?P<id>\d+)>|(?<!\w):(?P<short>\w+):(?!\w)"
_OUTSIDE_CODE = re.compile(rf"```.*?```|`[^`]*`|https?://\S+|{_CUSTOM}", re.DOTALL)
LONGEST = 2000

_FENCED = re.compile(r"(```.*?```)", re.DOTALL)
_OPENING = re.compile(r"```(?:[\w+#.-]{0,20}\n)?")
_BREAKS = (r"\n\n+", r"\n", r"(?<=[.!?…]) +|(?<=[。！？])", r" +")


class DiscordSink(ChatSink):
    client: discord.Client

    def __init__(self, client: discord.Client) -> None:
        super().__init__(client)
        self._forbidden: TTLCache[tuple[str, str], bool] = TTLCache(
            maxsize=10_000, ttl=_FORBIDDEN_FOR
        )

    def split(self, action: Action) -> list[str]:
        if action.kind == "react":
            return [as_reaction(action.text, self._guild(action))]
        mentions = "".join(f"<@{user}> " for user in action.pings or ())
        mentions += "".join(f"{role.mention} " for role in self._roles(action))
        return split_message(mentions + with_emoji(action.text, self._guild(action)))

    async def deliver(self, action: Action, part: Part) -> None:
        requests = {"send": self._post, "reply": self._post, "react": self._react}
        if action.kind not in requests:
            raise Undeliverable(f"Discord's sink cannot {action.kind}")
        use = action.channel, "post" if ACTION_KINDS[action.kind].posts else action.kind
        if use in self._forbidden:
            raise Undeliverable("Discord has lately refused it permission there")
        known = self.client.get_channel(int(action.channel))
        gone = known is None or (isinstance(known, discord.Thread) and known.archived)
        if action.need and gone:  # a post would bring an archived thread back
            raise Undeliverable("the channel is archived or gone")
        try:
            await requests[action.kind](action, part)
        except (discord.DiscordServerError, aiohttp.ClientError, OSError):
            raise Unavailable("Discord was unavailable") from None  # the library gives up on a 503
        except discord.HTTPException as error:
            if error.status in (401, 403) and error.code != _REACTION_BLOCKED:
                self._forbidden[use] = True
            cause = _CAUSES.get(error.code, f"Discord refused it ({error.status}: {error.text})")
            if forbidden := error.code in _NO_PERMISSION:
                cause += f"; it needs {_NEEDS[use[1]]}"
            raise Undeliverable(cause, error.status, forbidden) from None

    async def posted_since(self, channel: str, at: int) -> list[str]:
        since = datetime.fromtimestamp(at / SECOND - 5, UTC)  # clocks differ a little
        try:
            recent = [m async for m in self._channel(channel).history(limit=100, after=since)]
        except _NETWORK_ERRORS:
            return []  # the nonce is still a guard
        return [message.content for message in recent if message.author == self.client.user]

    async def show_typing(self, channel: str) -> None:
        try:
            await self._channel(channel).typing()
        except _NETWORK_ERRORS as error:
            raise Undeliverable(str(error)) from None

    async def tell_owner(self, text: str) -> None:
        if app := self.client.application:
            with suppress(*_NETWORK_ERRORS):
                dm = await self.client.create_dm((app.team and app.team.owner) or app.owner)
                await dm.send(text)

    async def _react(self, action: Action, part: Part) -> None:
        if self._reads_history(action):
            target = self._channel(action.channel).get_partial_message(int(action.target or 0))
            await target.add_reaction(part.text)
        elif action.need is None:  # someone is waiting for an answer, so the emoji is posted
            await self._post(action, part)
        else:
            raise Undeliverable("a reaction takes Read Message History", forbidden=True)

    async def _post(self, action: Action, part: Part) -> None:
        """A reply takes Read Message History. Without that, the text goes as a plain message."""
        channel, pings = self._channel(action.channel), part.allow_pings and action.pings is None
        only = [discord.Object(user) for user in action.pings or ()]
        options: dict[str, Any] = {
            "nonce": part.nonce,
            "allowed_mentions": discord.AllowedMentions(
                everyone=False,
                roles=self._roles(action) or False,
                users=only or pings,
                replied_user=pings,
            ),
        }
        if action.target and part.number == 0 and self._reads_history(action):
            reference = discord.MessageReference(
                message_id=int(action.target), channel_id=channel.id, fail_if_not_exists=False
            )
            try:
                await channel.send(part.text, reference=reference, **options)
                return
            except discord.HTTPException as error:
                if error.code != _REPLY_NEEDS_HISTORY:
                    raise
        await channel.send(part.text, **options)

    def _roles(self, action: Action) -> list[discord.Role]:
        """The one that it pings, if any. A mention that would notify nobody is not posted."""
        if not action.role:
            return []
        channel, wanted = self.client.get_channel(int(action.channel)), action.role.lstrip("@")
        if not isinstance(channel, discord.abc.GuildChannel | discord.Thread):
            raise Undeliverable("the channel is archived or gone")
        known = (role for role in channel.guild.roles if not role.is_default())
        roles = [one for one in known if wanted.casefold() in (str(one.id), one.name.casefold())]
        if len(roles) != 1:
            cause = "several roles are called" if roles else "the server has no role"
            raise Undeliverable(f"{cause} {wanted}, which is its help_role", forbidden=True)
        if not (roles[0].mentionable or channel.permissions_for(channel.guild.me).mention_everyone):
            cause = 'turn on "Allow anyone to @mention this role"'
            raise Undeliverable(f"it may not ping {roles[0].name}; {cause}", forbidden=True)
        return roles

    def _channel(self, channel: str) -> discord.PartialMessageable:
        return self.client.get_partial_messageable(int(channel))

    def _guild(self, action: Action) -> discord.Guild | None:
        return getattr(self.client.get_channel(int(action.channel)), "guild", None)

    def _reads_history(self, action: Action) -> bool:
        """As far as the cache knows."""
        channel = self.client.get_channel(int(action.channel))
        governing = channel.parent if isinstance(channel, discord.Thread) else channel
        if not isinstance(governing, discord.abc.GuildChannel):
            return True
        return governing.permissions_for(governing.guild.me).read_message_history


def as_reaction(text: str, guild: discord.Guild | None) -> str:
    found = re.fullmatch(_CUSTOM, text.strip())
    if found is None:
        return text.strip()
    if emoji := _find(found, guild):
        return str(emoji)
    if found["id"]:
        return found[0]  # perhaps of another server that the bot is in
    raise Undeliverable("the server has no such emoji")


def with_emoji(text: str, guild: discord.Guild | None) -> str:
    return _OUTSIDE_CODE.sub(lambda found: str(_find(found, guild) or found[0]), text)


def _find(found: re.Match[str], guild: discord.Guild | None) -> discord.Emoji | None:
    """By id, or else by name, since a model makes ids up."""
    usable = [emoji for emoji in guild.emojis if emoji.is_usable()] if guild else []
    name = (found["full"] or found["short"] or "").casefold()
    by_name = next((emoji for emoji in usable if emoji.name.casefold() == name), None)
    return discord.utils.get(usable, id=int(found["id"] or 0)) or by_name


def split_message(text: str, longest: int = LONGEST) -> list[str]:
    """Cut at paragraphs, else lines, sentences or words, and between code blocks if they fit.

    A block that fits no message is closed at the end of one and opened again in the next.
    """
    messages = [""]
    for piece in _pieces(text, longest):
        if len(messages[-1]) + len(piece) > longest:
            messages.append("")
        messages[-1] += piece
    return [message.strip() for message in messages if message.strip()]


def _pieces(text: str, longest: int) -> Iterator[str]:
    for place, part in enumerate(_FENCED.split(text)):
        opening = _OPENING.match(part) if place % 2 else None
        if opening is None or len(part) <= longest:
            yield from _cut(part, longest)
            continue
        head, body = opening[0].rstrip("\n") + "\n", part[opening.end() : -3]
        for code in _cut(body, longest - len(head) - len("\n```")):
            yield head + code.removesuffix("\n") + "\n```"


def _cut(text: str, longest: int) -> Iterator[str]:
    while len(text) > longest:
        ends = (
            [m.end() for m in re.finditer(pattern, text[:longest]) if m.end() > longest // 3]
            for pattern in _BREAKS
        )
        end = next((found[-1] for found in ends if found), longest)
        yield text[:end]
        text = text[end:]
    yield text
