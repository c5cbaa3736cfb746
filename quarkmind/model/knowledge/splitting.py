"""Cuts text into passages of a size that is worth quoting."""

import re
from collections.abc import Iterator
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
_FENCED = re.compile(r"^(```.*?(?:^```[ \t]*$|\Z))", re.MULTILINE | re.DOTALL)


class Section(NamedTuple):
    headings: tuple[str, ...]
    """From the page's title down. Empty if it has none."""
    anchor: str
    """What follows `#` in a link to it."""
    text: str


def split_text(text: str) -> list[str]:
    """Passages of about equal size. A code block stays whole unless it is twice that size."""
    lines = (line.rstrip() for line in text.replace("\xa0", " ").split("\n"))
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
    pieces = [
        (piece, estimate_tokens(piece))
        for place, part in enumerate(_FENCED.split(text))
        for piece in _pieces(part, 2 * PASSAGE_TOKENS if place % 2 else PASSAGE_TOKENS // 2)
    ]
    total = sum(size for _, size in pieces)
    share = total / max(-(-total // PASSAGE_TOKENS), 1)
    passages: dict[int, str] = {}
    before = 0
    for piece, size in pieces:
        number = int((before + size / 2) / share)
        passages[number] = passages.get(number, "") + piece
        before += size
    return [passage.strip() for passage in passages.values() if passage.strip()]


def _pieces(text: str, most: int, level: int = 0) -> Iterator[str]:
    if level == len(_BREAKS) or estimate_tokens(text) <= most:
        yield text
    else:
        for part in filter(None, _BREAKS[level].split(text)):
            yield from _pieces(part, most, level + 1)
