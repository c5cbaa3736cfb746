"""Reads a character card from a PNG, JSON or CHARX file, whatever the file is called."""

import base64
import json
import zipfile
import zlib
from pathlib import Path
from typing import BinaryIO, NamedTuple

import png
from pydantic import ValidationError

from quarkmind.model.errors import InputError, describe_invalid
from quarkmind.streams.sources.cards.card import Card
from quarkmind.streams.sources.files.opening import open_input

LARGEST_FILE = 30_000_000
LARGEST_ARCHIVE = 200_000_000
LARGEST_CARD = 2_000_000  # bytes of JSON

_LARGEST_CHUNK = LARGEST_CARD * 4 // 3 + 4  # as base64
_MOST_CHUNKS = 100_000
_TOO_LARGE = f"the card's text is over the limit of {LARGEST_CARD:,} bytes"
_VERSIONS = {"chara_card_v2": 2, "chara_card_v3": 3}
_V1_FIELDS = {"description", "personality", "scenario", "first_mes", "mes_example", "char_persona"}
_OTHER_FORMS = {
    b"PK\x03\x04": "the CHARX archive is cut short, so its card.json cannot be found",
    b"RIFF": "it is a WebP image. Export the card as PNG or JSON",
    b"\xff\xd8\xff": "it is a JPEG image. Export the card as PNG or JSON",
}


class CardFile(NamedTuple):
    card: Card
    version: int
    newer: bool
    """Whether it says that it follows a specification after 3.0."""
    has_module: bool = False
    """Whether its archive holds RisuAI's scripts."""


def read_card(path: Path) -> CardFile:
    try:
        with open_input(path, LARGEST_ARCHIVE) as file:
            content = file.read(LARGEST_FILE + 1)
            # An archive may follow a JPEG, which shows as its picture.
            if content.startswith((b"PK", b"\xff\xd8")) and zipfile.is_zipfile(file):
                return _archived(file)
        if len(content) > LARGEST_FILE:
            raise ValueError(f"the file is over the limit of {LARGEST_FILE:,} bytes")
        for start, cause in _OTHER_FORMS.items():
            if content.startswith(start):
                raise ValueError(cause)
        return _parse(_embedded(content) if content.startswith(png.signature) else content)
    except ValidationError as error:
        raise InputError(path, f"not a valid card: {describe_invalid(error)}") from None
    except ValueError as error:
        raise InputError(path, str(error)) from None


def _archived(file: BinaryIO) -> CardFile:
    """Nothing but the card is unpacked, and only up to the limit."""
    try:
        with zipfile.ZipFile(file) as archive:
            member = archive.getinfo("card.json")
            # The other methods unpack without a bound.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError(
                    "its card.json is packed in an unusual way. Unpack and import that"
                )
            text, names = archive.open(member).read(LARGEST_CARD + 1), archive.namelist()
    except KeyError:
        raise ValueError("not a CHARX archive, which has a card.json at its top") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError):
        raise ValueError("the CHARX archive is damaged or encrypted") from None
    return _parse(text)._replace(has_module="module.risum" in names)


def _embedded(image: bytes) -> bytes:
    """V3's chunk goes before the older one. The picture is never decoded."""
    found: dict[bytes, tuple[bytes, bytes]] = {}
    try:
        for count, (kind, data) in enumerate(png.Reader(bytes=image).chunks()):
            if count > _MOST_CHUNKS:
                raise ValueError(f"the PNG has more than {_MOST_CHUNKS:,} chunks")
            if kind in (b"tEXt", b"zTXt", b"iTXt"):
                keyword, _, body = data.partition(b"\0")
                found[keyword.lower()] = kind, body
        if not (chunk := found.get(b"ccv3") or found.get(b"chara")):
            raise ValueError(
                "the PNG holds no character card. Chat programs and image editors strip it, so"
                " get the original file"
            )
        text = _chunk_text(*chunk)
    except (png.Error, zlib.error):
        raise ValueError("the PNG is damaged or cut short") from None
    if len(text) > _LARGEST_CHUNK:
        raise ValueError(_TOO_LARGE)
    try:
        return base64.b64decode(b"".join(text.split()).rstrip(b"=") + b"==")
    except ValueError:
        raise ValueError("the card in the PNG is not valid base64") from None


def _chunk_text(kind: bytes, body: bytes) -> bytes:
    """The specifications ask for tEXt, which image optimisers rewrite as the other two."""
    if kind == b"tEXt":
        return body
    packed = kind == b"zTXt" or body[:1] == b"\1"
    body = body[1:] if kind == b"zTXt" else body[2:].split(b"\0", 2)[-1]
    return zlib.decompressobj().decompress(body, _LARGEST_CHUNK + 1) if packed else body


def _parse(text: bytes) -> CardFile:
    if len(text) > LARGEST_CARD:
        raise ValueError(_TOO_LARGE)
    try:
        fields = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise ValueError(f"the card is not valid JSON: {error}") from None
    except ValueError:
        raise ValueError("it holds no card: it is not JSON text in UTF-8") from None
    except RecursionError:
        raise ValueError("not a character card: it is nested too deeply") from None
    if not isinstance(fields, dict):
        raise ValueError("not a character card, which is one JSON object")
    spec, data = fields.get("spec"), fields.get("data")
    if spec and str(spec) not in _VERSIONS:
        raise ValueError(f"not a character card: its spec is {str(spec)[:40]!r}")
    if spec and not isinstance(data, dict):
        raise ValueError(f"not a valid card: a {spec} keeps its fields in an object, data")
    version = _VERSIONS.get(str(spec), 2 if isinstance(data, dict) else 1)
    card = Card.model_validate(data if version > 1 else fields)
    if not card.name.strip():
        raise ValueError("not a character card: it has no name")
    if version == 1 and _V1_FIELDS.isdisjoint(fields):
        raise ValueError("not a character card: beside a name, it has none of a card's fields")
    try:
        return CardFile(card, version, float(fields.get("spec_version", 0)) > 3)
    except (TypeError, ValueError, OverflowError):
        return CardFile(card, version, newer=False)
