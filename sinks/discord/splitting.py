"""Cuts a long answer into messages that Discord takes."""

import re
from collections.abc import Iterator

LONGEST = 2000

_FENCED = re.compile(r"(```.*?```)", re.DOTALL)
_OPENING = re.compile(r"```(?:[\w+#.-]{0,20}\n)?")
_BREAKS = (r"\n\n+", r"\n", r"(?<=[.!?…]) +|(?<=[。！？])", r" +")


def split_message(text: str, longest: int = LONGEST) -> list[str]:
    """Cut at paragraphs, else lines, sentences or words, and between code blocks if they fit.

    A block that fits no message is closed at the end of one and opened again in the next.
    """
    messages = [""]
    for piece in _pieces(text, longest):
        if len(messages[-1]) + len(piece) > longest:
            messages.append("")
        messages[-1] += piece
    return [message.strip() for message in messages if message.strip()]


def _pieces(text: str, longest: int) -> Iterator[str]:
    for place, part in enumerate(_FENCED.split(text)):
        opening = _OPENING.match(part) if place % 2 else None
        if opening is None or len(part) <= longest:
            yield from _cut(part, longest)
            continue
        head, body = opening[0].rstrip("\n") + "\n", part[opening.end() : -3]
        for code in _cut(body, longest - len(head) - len("\n```")):
            yield head + code.removesuffix("\n") + "\n```"


def _cut(text: str, longest: int) -> Iterator[str]:
    while len(text) > longest:
        ends = (
            [m.end() for m in re.finditer(pattern, text[:longest]) if m.end() > longest // 3]
            for pattern in _BREAKS
        )
        end = next((found[-1] for found in ends if found), longest)
        yield text[:end]
        text = text[end:]
    yield text
