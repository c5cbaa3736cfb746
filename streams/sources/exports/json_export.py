"""Reads a DiscordChatExporter JSON file as a stream. Its fields come and go by version."""

import codecs
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO, NotRequired

import ijson
from pydantic import ConfigDict, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from quarkmind.model.chat.events import LONGEST_TOPIC, Place
from quarkmind.model.errors import InputError, describe_invalid
from quarkmind.model.record import Id
from quarkmind.model.wording import shorten
from quarkmind.streams.sources.exports.json_content import Content, read_content
from quarkmind.streams.sources.exports.spool import Exported, NotAnExport

DEEPEST_NESTING = 64
LARGEST_ITEM = 4_000_000

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_STEPS = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}
_ITEM_DEPTH = 2  # between two items of a list in the top object

# Joins, pins, calls and new threads are notices, not something that a person said.
# The exporter writes a type that it has no name for as its number.
_NOTICE = re.compile(
    r"\s*(recipient|call|channel|guildmember|threadcreated|poll|(?!(0|19|20|23)\b)\d)",
    re.IGNORECASE,
)
_IDS_AS_TEXT = ConfigDict(coerce_numbers_to_str=True)


class GuardedJson:
    """A reader that refuses deep nesting and huge items.

    The parser's memory grows with the square of the depth, so the check must come before it.
    """

    def __init__(self, file: BinaryIO, path: Path) -> None:
        file.seek(0)
        self._file = codecs.EncodedFile(file, "utf-8", "utf-8-sig")
        self._path = path
        self._depth = self._item_size = 0
        self._in_string = False
        self._escape = b""

    def read(self, size: int) -> bytes:
        chunk = self._file.read(size)
        unescaped = (self._escape + chunk).replace(b"\\\\", b"").replace(b'\\"', b"")
        self._escape = b"\\" if unescaped.endswith(b"\\") else b""
        structure = unescaped.translate(None, _NOT_STRUCTURE).replace(b'""', b"")
        pieces = structure.split(b'"')
        brackets = b"".join(pieces[self._in_string :: 2])
        self._in_string ^= len(pieces) % 2 == 0

        depths = list(accumulate(map(_STEPS.__getitem__, brackets), initial=self._depth))
        self._depth = depths[-1]
        self._item_size = 0 if _ITEM_DEPTH in depths[1:] else self._item_size + len(chunk)
        if max(depths) > DEEPEST_NESTING:
            raise InputError(self._path, f"JSON is nested past the limit of {DEEPEST_NESTING}")
        if self._item_size > LARGEST_ITEM:
            raise InputError(self._path, f"one entry is over the limit of {LARGEST_ITEM:,} bytes")
        return chunk


class _Named(TypedDict):
    id: Id
    name: NotRequired[str | None]


class _User(_Named, total=False):
    nickname: str | None
    isBot: bool | None
    roles: list[_Named] | None


class _Channel(_Named, total=False):
    type: str | None
    categoryId: str | None
    category: str | None
    topic: str | None


class _Header(TypedDict):
    guild: _Named
    channel: _Channel


class _Reference(TypedDict, total=False):
    type: str | None
    messageId: str | None
    channelId: str | None


class _Message(Content):
    id: Id
    timestamp: datetime
    author: _User
    type: NotRequired[str | None]
    isPinned: NotRequired[bool | None]
    mentions: NotRequired[list[_User] | None]
    reference: NotRequired[_Reference | None]
    forwardedMessage: NotRequired[Content | None]


_HEADER = TypeAdapter(tuple[_Header], config=_IDS_AS_TEXT)
_MESSAGE = TypeAdapter(tuple[_Message], config=_IDS_AS_TEXT)


def read_json_export(file: BinaryIO, path: Path) -> Iterator[Exported]:
    number = 0
    try:
        header = _read_header(file, path)
        server, place = _place(header)
        name = (header["guild"].get("name") or "")[:100] * (header["guild"]["id"] != "0")
        items = ijson.items(GuardedJson(file, path), "messages.item")
        for number, item in enumerate(items, 1):  # noqa: B007 (the number names a bad message)
            (message,) = _MESSAGE.validate_python((item,))
            if not _NOTICE.match(message.get("type") or ""):
                yield _convert(message, server, name, place, path.parent)
    except ValidationError as error:
        cause = describe_invalid(error, skip=1)
        if not number:
            raise NotAnExport(path, cause) from None
        raise InputError(path, f"message {number}: {cause}") from None
    except UnicodeDecodeError:
        raise InputError(path, "not a DiscordChatExporter export: it is not UTF-8 text") from None
    except ijson.JSONError as error:
        after = f" after message {number}" if number else ""
        cause = "is cut short" if "premature EOF" in str(error) else "is not valid JSON"
        raise InputError(path, f"the file {cause}{after}") from None
    if not number and not isinstance(_top_level(file, path, "messages"), list):
        raise NotAnExport(path, "it has no list of messages")


def _top_level(file: BinaryIO, path: Path, name: str) -> object:
    return next(ijson.items(GuardedJson(file, path), name), None)


def _read_header(file: BinaryIO, path: Path) -> _Header:
    found = {name: _top_level(file, path, name) for name in ("guild", "channel")}
    (header,) = _HEADER.validate_python(({k: v for k, v in found.items() if v is not None},))
    return header


def _place(header: _Header) -> tuple[str, Place]:
    channel = header["channel"]
    kind, name = channel.get("type") or "", channel.get("name") or ""
    if header["guild"]["id"] == "0":
        # In a group DM people talk to one another too, so it is a private channel.
        together = "Group" in kind
        place = Place(
            id=channel["id"], name=name, kind="channel" if together else "dm", private=True
        )
        return channel["id"], place
    topic = shorten(channel.get("topic") or "", LONGEST_TOPIC - 1)
    if "Thread" not in kind:
        return header["guild"]["id"], Place(id=channel["id"], name=name, topic=topic)
    return header["guild"]["id"], Place(
        id=channel["id"],
        name=name,
        kind="thread",
        parent=channel.get("categoryId"),
        parent_name=channel.get("category"),
        private="Private" in kind,
        topic=topic,
    )


def _convert(
    message: _Message, server: str, server_name: str, place: Place, folder: Path
) -> Exported:
    author, when = message["author"], message["timestamp"]
    roles = [x for role in author.get("roles") or () for x in (role["id"], role.get("name")) if x]
    text, attachments = read_content(message, message.get("forwardedMessage"), folder)
    return Exported(
        at=round((when if when.tzinfo else when.replace(tzinfo=UTC)).timestamp() * 1000),
        id=message["id"],
        server=server,
        server_name=server_name,
        place=place,
        author=author["id"],
        name=author.get("nickname") or author.get("name") or author["id"],
        bot=bool(author.get("isBot")),
        roles=roles,
        text=text,
        mentions=[
            (user["id"], user.get("nickname") or user.get("name") or "")
            for user in message.get("mentions") or ()
        ],
        reply_to=_reply_to(message, place),
        attachments=attachments,
        pinned=bool(message.get("isPinned")),
    )


def _reply_to(message: _Message, place: Place) -> str | None:
    reference = message.get("reference")
    if not reference or message.get("forwardedMessage") or reference.get("type") == "Forward":
        return None
    return reference.get("messageId") if reference.get("channelId") in (None, place.id) else None
