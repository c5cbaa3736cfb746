"""References that a chat client draws for each reader: in their time zone, and only as far as
they may see. They are written as Discord writes them."""

from quarkmind.model.record import SECOND
from quarkmind.model.topic import live_key


def channel(channel_id: str) -> str:
    return f"<#{channel_id}>"


def person(person_id: str) -> str:
    return f"<@{person_id}>"


def moment(at: int) -> str:
    return f"<t:{at // SECOND}:f>"


def message_link(server: str, channel_id: str, message: str) -> str:
    """Empty for ids that are not Discord's."""
    path = (live_key(server), channel_id, message)
    return f"https://discord.com/channels/{'/'.join(path)}" * "".join(path).isdecimal()


def literal(text: str) -> str:
    """Someone's words on one line, so that they make no link, mention or markup."""
    return f"`{' '.join(text.replace('`', ' ').split()) or ' '}`"
