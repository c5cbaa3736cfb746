"""What an exported message holds beside its author's words: a forward, embeds, stickers, files."""

from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from quarkmind.model.chat import content
from quarkmind.model.record import LONGEST_MESSAGE

MEDIA_FOLDER = "_Files"
"""Ends the name of the folder where the exporter keeps downloaded attachments."""


class _Piece(TypedDict, total=False):
    """A sticker, or an embed's author, field or footer."""

    name: str | None
    value: str | None
    text: str | None


class _File(TypedDict, total=False):
    fileName: str | None
    url: str | None


class _Embed(TypedDict, total=False):
    author: _Piece | None
    title: str | None
    url: str | None
    description: str | None
    fields: list[_Piece] | None
    footer: _Piece | None


class Content(TypedDict, total=False):
    content: Annotated[str, Field(max_length=LONGEST_MESSAGE)] | None
    attachments: list[_File] | None
    stickers: list[_Piece] | None
    embeds: list[_Embed] | None


def read_content(message: Content, forward: Content | None, folder: Path) -> tuple[str, list[str]]:
    """The message's text, and the names of the attachments that are not written into it."""
    words = message.get("content") or ""
    parts = [_embed(words, embed) for embed in message.get("embeds") or ()]
    parts += [content.sticker(one.get("name") or "") for one in message.get("stickers") or ()]
    names = []
    for number, file in enumerate(message.get("attachments") or ()):
        name = file.get("fileName") or "file"
        if number < content.MOST_FILES and (text := _downloaded(name, file.get("url"), folder)):
            parts.append(text)
        else:
            names.append(name)
    if forward:
        text, more = read_content(forward, None, folder)
        parts, names = [content.forwarded(text), *parts], [*more, *names]
    return content.compose(words, parts) if parts else words, names


def _embed(words: str, embed: _Embed) -> str:
    def pieces() -> Iterator[str | None]:
        yield (embed.get("author") or {}).get("name")
        yield embed.get("title")
        yield embed.get("description")
        yield from (f"{f.get('name')}: {f.get('value')}" for f in embed.get("fields") or ())
        yield (embed.get("footer") or {}).get("text")

    return content.embed(words, embed.get("url"), pieces())


def _downloaded(name: str, link: str | None, folder: Path) -> str:
    """A text file that the exporter saved beside the export. An export can name any path, so
    only a file directly in such a folder is read."""
    match PureWindowsPath(link or "").parts:
        case [media, file] if media.endswith(MEDIA_FOLDER):
            path = folder / media / file
        case _:
            return ""
    try:
        inside = path.resolve() == folder.resolve() / media / file  # and so no link
        if inside and content.is_small_text_file(name, path.stat().st_size):
            return content.text_file(name, path.read_bytes())
    except (OSError, ValueError):
        pass
    return ""
