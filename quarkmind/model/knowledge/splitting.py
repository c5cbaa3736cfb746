"""Cuts text into passages of a size that is worth quoting."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from quarkmind.model.words import estimate_tokens

PASSAGE_TOKENS = 180
# Where a text may be cut, best first: paragraphs, lines, sentences, words, anywhere.
_BREAKS = [
    re.compile(pattern)
    for pattern in (
        r"(?<=\n\n)",
        r"(?<=\n)",
        r"(?<=[.!?] )|(?<=[。！？])",
        r"(?<= )",
        r"(?s)(.{1,40})",
    )
]
# A fence that is never closed runs to the end, so no text is scanned twice.
FENCED = re.compile(r"^(```.*?(?:^```[ \t]*$|\Z))", re.MULTILINE | re.DOTALL)
_TABLE = re.compile(r"^(\|.{1,600}\n\|[-|: ]{1,600}\n)((?:\|.*(?:\n|\Z))+)", re.MULTILINE)
_INLINE_FILE = re.compile(r"data:[\w/+.-]{1,50};base64,[\w+/=]+")


class Section(NamedTuple):
    headings: tuple[str, ...]
    """From the page's title down. Empty if it has none."""
    anchor: str
    """What follows `#` in a link to it."""
    text: str


def split_text(text: str) -> list[str]:
    """Passages of about equal size.

    A code block stays whole unless it is twice that size, and a table's header goes with each part.
    """
    text = _INLINE_FILE.sub("…", text).replace("\xa0", " ").replace("\u200b", "")
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(map(str.rstrip, text.split("\n")))).strip()
    pieces = [(header, piece, estimate_tokens(piece)) for header, piece in _blocks(text)]
    total = sum(size for *_, size in pieces)
    share = total / max(-(-total // PASSAGE_TOKENS), 1)
    passages: dict[int, str] = {}
    before = 0
    for header, piece, size in pieces:
        number = int((before + size / 2) / share)
        passages[number] = passages.get(number, header) + piece
        before += size
    return [passage.strip() for passage in passages.values() if passage.strip()]


def _blocks(text: str) -> Iterator[tuple[str, str]]:
    """Each piece, after the header that a passage needs if it starts there."""
    for place, part in enumerate(FENCED.split(text)):
        if place % 2:
            yield from (("", piece) for piece in _pieces(part, 2 * PASSAGE_TOKENS))
            continue
        parts = _TABLE.split(part)
        for prose, header, rows in zip_longest(parts[::3], parts[1::3], parts[2::3], fillvalue=""):
            yield from (("", piece) for piece in _pieces(prose, PASSAGE_TOKENS // 2))
            by_row = (p for row in rows.splitlines(True) for p in _pieces(row, PASSAGE_TOKENS))
            for number, piece in enumerate(by_row):
                yield (header, piece) if number else ("", header + piece)


def _pieces(text: str, most: int, level: int = 0) -> Iterator[str]:
    if level == len(_BREAKS) or estimate_tokens(text) <= most:
        yield text
    else:
        for part in filter(None, _BREAKS[level].split(text)):
            yield from _pieces(part, most, level + 1)
