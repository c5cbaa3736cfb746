"""Markdown, text, HTML and PDF files, as sections under their headings."""

import logging
import re
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from quarkmind.model.errors import InputError
from quarkmind.model.knowledge.splitting import Section
from quarkmind.streams.sources.files.opening import open_input, read_text
from quarkmind.streams.sources.pages import visible
from quarkmind.streams.sources.pages.pdf_text import visible_text

LARGEST_TEXT = 5_000_000  # bytes of a file, or characters out of a PDF
LARGEST_PDF = 50_000_000

_FRONT_MATTER = re.compile(
    r"\A\s*(---|\+\+\+) *\n(?:(?:#[^\n]*)?\n)*+([\"']?\w[\w \"'-]*[:=].*?\n)"
    r"(?:\1|\.\.\.) *\n",
    re.DOTALL,
)
_TITLE_FIELD = re.compile(r"^title ?[:=](.+)", re.MULTILINE)


def read_sections(path: Path) -> list[Section]:
    """Raises `InputError` for a file that cannot be read, or that holds no text."""
    if not (reader := READERS.get(path.suffix.lower())):
        raise InputError(path, "it is not Markdown, text, HTML or PDF")
    try:
        sections = [section for section in reader(path) if section.text.strip()]
    except RecursionError:
        raise InputError(path, "it is nested too deeply") from None
    if any("\0" in section.text for section in sections):
        raise InputError(path, "it is not UTF-8 text")
    if not sections:
        scanned = "; a scan needs OCR first" if reader is _pdf else ""
        raise InputError(path, f"it holds no text{scanned}")
    return sections


def _text(path: Path) -> Iterator[Section]:
    yield Section((), "", read_text(path, LARGEST_TEXT))


def _rst(path: Path) -> Iterator[Section]:
    yield Section((), "", visible.without_rst_comments(read_text(path, LARGEST_TEXT)))


def _markdown(path: Path) -> Iterator[Section]:
    """It is rendered first, since only then is it plain what a reader sees."""
    text, title = read_text(path, LARGEST_TEXT), ""
    if matter := _FRONT_MATTER.match(text):
        text = text[matter.end() :]
        title = field[1].strip().strip("\"'") if (field := _TITLE_FIELD.search(matter[2])) else ""
    if "\0" in text:
        raise InputError(path, "it is not UTF-8 text")
    html = visible.markdown_as_html(text, path.suffix.lower() == ".mdx")
    return _sections_of(f"<main>{html}", title)


def _html(path: Path) -> Iterator[Section]:
    with open_input(path, LARGEST_TEXT) as file:
        return _sections_of(file)


def _sections_of(html: str | BinaryIO, title: str = "") -> Iterator[Section]:
    from bs4 import BeautifulSoup

    from quarkmind.streams.sources.pages.sections import sections_of

    with warnings.catch_warnings(action="ignore"):  # that it looks like XML, or a file's name
        page = BeautifulSoup(html, "lxml")  # Python's own parser is quadratic on unclosed tags
    visible.apply_styles(page)
    body = page.find("main") or page.find(role="main") or page
    if page.title and not (title or body.h1):
        title = " ".join(page.title.get_text().split())
    return sections_of(body, title)


def _pdf(path: Path) -> Iterator[Section]:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it warns of each flaw that it mends
    length = 0
    with open_input(path, LARGEST_PDF) as file:
        try:
            for number, page in enumerate(PdfReader(file).pages, 1):
                text = visible_text(page).replace("\0", "").encode(errors="replace").decode()
                yield Section((f"page {number}",), f"page={number}", text)
                if (length := length + len(text)) > LARGEST_TEXT:
                    break
        except Exception as error:  # a damaged file can make the library raise anything
            raise InputError(path, f"not a readable PDF: {error}") from None
    if length > LARGEST_TEXT:
        raise InputError(path, f"its text is over the limit of {LARGEST_TEXT:,} characters")


READERS: dict[str, Callable[[Path], Iterator[Section]]] = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), _markdown),
    **dict.fromkeys((".txt", ".text"), _text),
    ".rst": _rst,
    **dict.fromkeys((".html", ".htm"), _html),
    ".pdf": _pdf,
}
