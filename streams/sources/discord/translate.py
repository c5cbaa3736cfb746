"""From discord.py's messages to records."""

import discord

from quarkmind.model.chat.events import Message, Place
from quarkmind.streams.sources.discord.authors import Authors
from quarkmind.streams.sources.discord.text import read_text

_SAID = (
    discord.MessageType.default,
    discord.MessageType.reply,
    discord.MessageType.chat_input_command,
    discord.MessageType.context_menu_command,
)


def is_speech(message: discord.Message) -> bool:
    """Not a notice, such as a join or a pin, and not an answer that one person alone can see."""
    return message.type in _SAID and not message.flags.ephemeral


def time_of(message: discord.Message) -> int:
    return round(message.created_at.timestamp() * 1000)


def reply_reference(message: discord.Message) -> discord.MessageReference | None:
    """A forward and a post from a followed channel have a reference too, to another channel."""
    reference = message.reference
    is_reply = reference and reference.type is discord.MessageReferenceType.reply
    return reference if reference and is_reply and not message.flags.is_crossposted else None


async def message_record(
    message: discord.Message, place: Place, me: int, authors: Authors
) -> Message:
    reference = reply_reference(message)
    parent = reference.resolved if reference else None
    mentions = [user.id for user in message.mentions]
    # People often pick the bot's own role from the list of mentions, and reply with the ping off.
    by_role = any(role.tags and role.tags.bot_id == me for role in message.role_mentions)
    if by_role or (isinstance(parent, discord.Message) and parent.author.id == me):
        mentions.append(me)
    author = await authors.of(message)
    text, attachments = await read_text(message, authors)
    return Message(
        at=time_of(message),
        id=str(message.id),
        channel=place,
        author=author,
        text=text,
        mentions=[str(user) for user in dict.fromkeys(mentions)],
        reply_to=str(reference.message_id) if reference and reference.message_id else None,
        attachments=attachments,
        pinned=message.pinned,
    )
