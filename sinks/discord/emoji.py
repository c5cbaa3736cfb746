"""A server's custom emoji, which a character writes as `:name:`."""

import re

import discord

from quarkmind.model.chat.platform import Undeliverable

_CUSTOM = r"<a?:(?P<full>\w+):(?P<id>\d+)>|(?<!\w):(?P<short>\w+):(?!\w)"
_OUTSIDE_CODE = re.compile(rf"```.*?```|`[^`]*`|https?://\S+|{_CUSTOM}", re.DOTALL)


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
