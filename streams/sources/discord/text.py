"""A message's text as a member sees it: its words, forward, embeds, poll, stickers and files."""

import asyncio
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from functools import partial
from typing import TypeAlias

import discord

from quarkmind.model.chat import content
from quarkmind.model.chat.events import Attachment
from quarkmind.streams.sources.discord.authors import Authors
from quarkmind.streams.sources.discord.fetching import try_to_fetch

_IMAGES = ("image/png", "image/jpeg", "image/webp", "image/gif")
_MARKUP = re.compile(
    r"<(?:(?P<sign>@[!&]?|#)(?P<id>\d{1,20})|a?(?P<emoji>:\w+:)\d+"
    r"|t:(?P<time>\d{1,10})(?::\w)?|(?P<command>/[\w -]+):\d+)>"
)

_Plain: TypeAlias = Callable[[str], str]


async def read_text(message: discord.Message, authors: Authors) -> tuple[str, list[Attachment]]:
    """The text, and the attachments that are not written into it."""
    plain = partial(_plain, message, authors)
    parts, attachments = [], []
    for snapshot in message.message_snapshots:
        inner, files = await _parts(snapshot, plain)
        parts.append(content.forwarded(content.compose(plain(snapshot.content), inner)))
        attachments += files
    if poll := message.poll:
        parts.append(content.poll(poll.question, (answer.text for answer in poll.answers)))
    own, files = await _parts(message, plain)
    return content.compose(plain(message.content), parts + own), attachments + files


async def _parts(
    message: discord.Message | discord.MessageSnapshot, plain: _Plain
) -> tuple[list[str], list[Attachment]]:
    parts = [
        content.embed(message.content, embed.url, (plain(p) for p in _embed_pieces(embed) if p))
        for embed in message.embeds
    ]
    # The library leaves the attribute unset where Discord leaves the field out.
    if shown := list(_component_texts(getattr(message, "components", ()))):
        parts.append(content.embed("", None, map(plain, shown)))
    parts += [content.sticker(sticker.name) for sticker in message.stickers]

    small = [a for a in message.attachments if content.is_small_text_file(a.filename, a.size)]
    small = small[: content.MOST_FILES]
    texts = dict(zip(small, await asyncio.gather(*map(_download, small)), strict=True))
    named = [
        Attachment(name=a.filename, image_url=a.url if a.content_type in _IMAGES else None)
        for a in message.attachments
        if not texts.get(a)
    ]
    for embed in message.embeds:
        # Only Discord's own copy, since the URL is fetched by a model's provider or by the pool.
        if copy := (embed.thumbnail if embed.type == "image" else embed.image).proxy_url:
            named.append(Attachment(name="image", image_url=copy))
    return [*parts, *texts.values()], named


async def _download(file: discord.Attachment) -> str:
    return content.text_file(file.filename, await try_to_fetch("a file", file.read()) or b"")


def _embed_pieces(embed: discord.Embed) -> Iterator[str | None]:
    yield from (embed.author.name, embed.title, embed.description)
    yield from (f"{field.name}: {field.value}" for field in embed.fields)
    yield embed.footer.text


def _component_texts(components: Iterable[object]) -> Iterator[str]:
    """Newer bots lay their posts out in components, with no content and no embeds."""
    for component in components:
        if isinstance(component, discord.TextDisplay):
            yield component.content
        yield from _component_texts(getattr(component, "children", ()))


def _plain(message: discord.Message, authors: Authors, text: str) -> str:
    def spell(found: re.Match[str]) -> str:
        if found["time"]:
            return f"{datetime.fromtimestamp(int(found['time']), UTC):%Y-%m-%d %H:%M} UTC"
        if not found["id"]:
            return found["emoji"] or found["command"]
        guild, number = message.guild, int(found["id"])
        if found["sign"] == "#":
            channel = guild.get_channel_or_thread(number) if guild else None
            return f"#{channel.name if channel else 'unknown-channel'}"
        if found["sign"] == "@&":
            role = guild.get_role(number) if guild else None
            return f"@{role.name if role else 'unknown-role'}"
        user = discord.utils.get(message.mentions, id=number) or (
            guild and guild.get_member(number)
        )
        known = guild and not isinstance(user, discord.Member) and authors.name_of(guild, number)
        return f"@{known or (user.display_name if user else 'unknown-user')}"

    return discord.utils.escape_mentions(_MARKUP.sub(spell, text))
