"""From discord.py's objects to records."""

import discord

from quarkmind.model.chat.events import LONGEST_MESSAGE, Attachment, Author, Message, Place

_SAID = (
    discord.MessageType.default,
    discord.MessageType.reply,
    discord.MessageType.chat_input_command,
    discord.MessageType.context_menu_command,
)
_IMAGES = ("image/png", "image/jpeg", "image/webp", "image/gif")


def key_of(guild: int | None, channel: int) -> str:
    return str(guild or channel)


def place_of(channel: object) -> Place | None:
    """None for a channel where the bot cannot post: it neither reads nor pays to think there."""
    if isinstance(channel, discord.DMChannel):
        return Place(id=str(channel.id), kind="dm", private=True)
    if isinstance(channel, discord.Thread):
        parent = channel.parent
        if parent is None or not parent.permissions_for(channel.guild.me).send_messages_in_threads:
            return None
        return Place(
            id=str(channel.id),
            name=channel.name,
            kind="thread",
            parent=str(parent.id),
            parent_name=parent.name,
            private=channel.is_private() or _is_private(parent),
        )
    if isinstance(channel, discord.abc.GuildChannel):
        allowed = channel.permissions_for(channel.guild.me)
        if allowed.read_messages and allowed.send_messages:
            return Place(id=str(channel.id), name=channel.name, private=_is_private(channel))
    return None


def _is_private(channel: discord.abc.GuildChannel) -> bool:
    hidden = any(rule.read_messages is False for rule in channel.overwrites.values())
    return hidden or not channel.permissions_for(channel.guild.default_role).read_messages


def text_of(message: discord.Message) -> str:
    return message.clean_content[:LONGEST_MESSAGE]


def message_record(
    message: discord.Message, place: Place, me: int, character: str, now: int
) -> Message | None:
    """None for a notice, such as a join or a pin."""
    if message.type not in _SAID:
        return None
    author, reference = message.author, message.reference
    replies = reference and reference.type is discord.MessageReferenceType.reply
    parent = reference.resolved if reference and replies else None
    mentions = [user.id for user in message.mentions]
    # People often pick the bot's own role from the list of mentions, and reply with the ping off.
    by_role = any(role.tags and role.tags.bot_id == me for role in message.role_mentions)
    if by_role or (isinstance(parent, discord.Message) and parent.author.id == me):
        mentions.append(me)
    roles = author.roles if isinstance(author, discord.Member) else []
    return Message(
        at=round(message.created_at.timestamp() * 1000),
        ingested=now,
        id=str(message.id),
        channel=place,
        author=Author(
            id=str(author.id),
            name=author.display_name,
            bot=author.bot,
            roles=[label for role in roles for label in (str(role.id), role.name)],
        ),
        text=text_of(message),
        mentions=[str(user) for user in dict.fromkeys(mentions)],
        reply_to=str(reference.message_id) if reference and replies else None,
        attachments=[
            *(
                Attachment(name=a.filename, image_url=a.url if a.content_type in _IMAGES else None)
                for a in message.attachments
            ),
            *(Attachment(name=sticker.name) for sticker in message.stickers),
        ],
        seen_by=character,
    )
