"""Markdown, text, HTML and PDF files, as sections under their headings."""

import logging
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from quarkmind.model.errors import InputError
from quarkmind.streams.sources.files.opening import open_input, read_text
from quarkmind.streams.sources.pages import visible

LARGEST_TEXT = 5_000_000  # bytes of a file, or characters out of a PDF
LARGEST_PDF = 50_000_000

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+) *\n(\w[\w-]* ?[:=].*?\n)\1 *\n", re.DOTALL)
_TITLE_FIELD = re.compile(r"^title ?[:=] *[\"']?(.+?)[\"']? *$", re.MULTILINE)
_HEADING_ID = re.compile(r"\{ *#([\w-]+) *\}$")


class Section(NamedTuple):
    headings: tuple[str, ...]
    """From the page's title down. Empty if it has none."""
    anchor: str
    """What follows `#` in a link to it."""
    text: str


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
        title = field[1] if (field := _TITLE_FIELD.search(matter[2])) else ""
    if "\0" in text:
        raise InputError(path, "it is not UTF-8 text")
    return _sections_of(visible.markdown_as_html(text, path.suffix.lower() == ".mdx"), title)


def _html(path: Path) -> Iterator[Section]:
    with open_input(path, LARGEST_TEXT) as file:
        return _sections_of(file)


def _sections_of(html: str | BinaryIO, title: str = "") -> Iterator[Section]:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(html, "html.parser")
    own_title = " ".join(page.title.get_text().split()) if page.title else ""
    visible.without_hidden(page)
    body = page.select_one("main, [role=main]") or page
    for heading in body.select("h1[id], h2[id], h3[id], h4[id], h5[id], h6[id]"):
        heading.append(f" {{#{heading['id']}}}")
    converter = MarkdownConverter(
        heading_style="atx",
        bullets="-",
        strip=["img"],
        escape_asterisks=False,
        escape_underscores=False,
        code_language_callback=_language,
    )
    return _by_heading(converter.convert_soup(body), title or ("" if body.h1 else own_title))


def _language(block: Any) -> str:
    classes = block.code.get("class", ()) if block.code else ()
    return next((c.removeprefix("language-") for c in classes if c.startswith("language-")), "")


def _pdf(path: Path) -> Iterator[Section]:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it warns of each flaw that it mends
    length = 0
    with open_input(path, LARGEST_PDF) as file:
        try:
            for number, page in enumerate(PdfReader(file).pages, 1):
                text = (
                    visible.visible_text(page).replace("\0", "").encode(errors="replace").decode()
                )
                yield Section((f"page {number}",), f"page={number}", text)
                if (length := length + len(text)) > LARGEST_TEXT:
                    break
        except Exception as error:  # a damaged file can make the library raise anything
            raise InputError(path, f"not a readable PDF: {error}") from None
    if length > LARGEST_TEXT:
        raise InputError(path, f"its text is over the limit of {LARGEST_TEXT:,} characters")


def _by_heading(markdown: str, title: str) -> Iterator[Section]:
    from markdown_it import MarkdownIt

    blocks = MarkdownIt().disable("inline").parse(markdown)
    lines, inline = markdown.split("\n"), MarkdownIt()
    trail, anchor, start = {0: title}, "", 0

    def section(end: int | None) -> Section:
        headings = tuple(dict.fromkeys(filter(None, trail.values())))
        return Section(headings, anchor, "\n".join(lines[start:end]))

    for place, block in enumerate(blocks):
        first, end = block.map or (0, 0)
        if block.type == "heading_open" and block.level == 0:
            yield section(first)
            written = blocks[place + 1].content
            parts = inline.parseInline(_HEADING_ID.sub("", written))[0].children or ()
            words = "".join(
                p.content or " " * (p.type == "softbreak") for p in parts if p.type != "html_inline"
            )
            level, given = int(block.tag[1]), _HEADING_ID.search(written)
            trail = {n: text for n, text in trail.items() if n < level} | {level: words.strip()}
            anchor, start = given[1] if given else _slug(words), end
    yield section(None)


def _slug(heading: str) -> str:
    """As GitHub and most site generators make it."""
    return re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-")


READERS: dict[str, Callable[[Path], Iterator[Section]]] = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), _markdown),
    **dict.fromkeys((".txt", ".text"), _text),
    ".rst": _rst,
    **dict.fromkeys((".html", ".htm"), _html),
    ".pdf": _pdf,
}
