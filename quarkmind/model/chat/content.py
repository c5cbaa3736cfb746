"""How forwards, embeds, polls, stickers and files are written into a message's text.

Each follows the author's own words on a new line, under a label in brackets. Live sources and
exports share these forms, so a prompt reads the same in a rehearsal as in a server.
"""

import re
from collections.abc import Iterable

from quarkmind.model.chat.events import LONGEST_QUOTE, Message, Quoted
from quarkmind.model.decoding import decode_text
from quarkmind.model.record import LONGEST_MESSAGE
from quarkmind.model.wording import shorten

LONGEST_EMBED = 1500
LONGEST_PREVIEW = 250
LONGEST_FILE = 4000
"""In characters. Of a longer file, the start and the end are kept."""
LARGEST_FILE = 64_000
"""In bytes. A larger file is only named."""
MOST_FILES = 3
"""How many files of one message are read."""

_LABEL = re.compile(r"^\[(?:forwarded|embed|link preview|poll|sticker|file .*?)\]", re.MULTILINE)
_TEXT_FILE = re.compile(
    r".*\.(txt|md|rst|log|csv|tsv|json|ya?ml|toml|ini|cfg|conf|xml|html?|css|sql|diff|patch"
    r"|py|[jt]sx?|rs|go|java|kt|cs|c|cpp|h|hpp|rb|php|lua|gd|swift|sh|bat|ps1)",
    re.IGNORECASE,
)


def compose(words: str, parts: Iterable[str]) -> str:
    return "\n".join(filter(None, (words, *parts)))[:LONGEST_MESSAGE]


def own_words(text: str) -> str:
    """What the author typed. A name in a forward or a log file addresses nobody."""
    label = _LABEL.search(text) if "[" in text else None
    return text[: label.start()].rstrip() if label else text


def forwarded(text: str) -> str:
    return f"[forwarded] {text}".rstrip()


def embed(words: str, url: str | None, pieces: Iterable[str | None]) -> str:
    """An embed of a link in the author's `words` is that page's preview, and is kept short."""
    text = " | ".join(" ".join(piece.split()) for piece in pieces if piece and piece.strip())
    if url and url in words:
        return f"[link preview] {shorten(text, LONGEST_PREVIEW - 1)}" if text else ""
    return " ".join(filter(None, ("[embed]", shorten(text, LONGEST_EMBED - 1), url)))


def poll(question: str, answers: Iterable[str]) -> str:
    return f"[poll] {question} Options: {' | '.join(answers)}"


def sticker(name: str) -> str:
    return f"[sticker] {name}"


def is_small_text_file(name: str, size: int) -> bool:
    return 0 < size <= LARGEST_FILE and bool(_TEXT_FILE.fullmatch(name))


def text_file(name: str, content: bytes) -> str:
    """The file as a code block, or nothing if it is not text."""
    if not (text := (decode_text(content) or "").strip("\n")).strip():
        return ""
    if (over := len(text) - LONGEST_FILE) > 0:
        half = LONGEST_FILE // 2
        text = f"{text[:half]}\n[{over:,} characters left out]\n{text[-half:]}"
    text = text.replace("```", "'''")  # it must not close its own block
    return f"[file {name}]\n```\n{text}\n```"


def quote(message: Message) -> Quoted:
    """The message as the context of a later one."""
    text = " ".join([message.text, *(f"[{file.name}]" for file in message.attachments)]).strip()
    return Quoted(
        id=message.id,
        at=message.at,
        author=message.author,
        text=shorten(text, LONGEST_QUOTE - 1),
        reply_to=message.reply_to,
        images=message.images,
    )
