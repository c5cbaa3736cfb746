"""Links to messages, as Discord's "Copy Message Link" gives them."""

import re
from typing import NamedTuple

_LINK = re.compile(r"/channels/(@me|\d+)/(\d+)/(\w+)", re.ASCII)


class Link(NamedTuple):
    key: str
    channel: str
    message: str


def link_in(text: str) -> Link | None:
    """The first, whatever stands around it."""
    if not (found := _LINK.search(text)):
        return None
    server, channel, message = found.groups()
    return Link(channel if server == "@me" else server, channel, message)


def message_id(id_or_link: str) -> str:
    return link.message if (link := link_in(id_or_link)) else id_or_link.strip(" \n<>\"'")
