"""Reads a page of any format as passages. Most are rendered first, as their readers see them."""

import io
import logging
import warnings
from collections.abc import Callable, Iterator
from urllib.parse import quote

from quarkmind.model.decoding import NOT_TEXT, decode_text
from quarkmind.model.errors import InputError, needs_extra
from quarkmind.model.knowledge.records import Passage
from quarkmind.model.knowledge.splitting import Section, split_text
from quarkmind.model.wording import shorten
from quarkmind.streams.sources.pages.front_matter import split_front_matter
from quarkmind.streams.sources.pages.page import LARGEST_TEXT, Page, Unreadable

_LONGEST_HEADING = 150


def read_passages(page: Page) -> list[Passage]:
    """Raises `InputError` for a page that cannot be read, or that holds no text."""
    link = page.address()
    return [
        Passage(
            origin=page.name,
            heading=_trail(headings),
            link=f"{link}#{quote(anchor[:100], '=')}" if link and anchor else link,
            text=text,
        )
        for headings, anchor, whole in read_sections(page)
        for text in split_text(whole)
    ]


def _trail(headings: tuple[str, ...]) -> str:
    """As many of the last three as fit."""
    trails = (" › ".join(headings[-count:]) for count in (3, 2))
    fitting = (trail for trail in trails if len(trail) <= _LONGEST_HEADING)
    return next(fitting, shorten("".join(headings[-1:]), _LONGEST_HEADING - 1))


def read_sections(page: Page) -> list[Section]:
    try:
        sections = [one for one in READERS[page.suffix](page) if one.text.strip()]
    except InputError:
        raise
    except Exception as error:  # a damaged file can make a library raise anything
        raise InputError(page.place, _cause(page, error)) from None
    if not sections:
        scanned = "; a scan needs OCR first" * (page.suffix == ".pdf")
        raise InputError(page.place, f"it holds no text{scanned}")
    return sections


def _cause(page: Page, error: Exception) -> str:
    match error:
        case Unreadable():
            return str(error)
        case RecursionError():
            return "it is nested too deeply"
        case ModuleNotFoundError():
            return f"reading it {needs_extra('documents')}"
    return f"not a readable {page.suffix[1:].upper()} file: {' '.join(str(error).split())[:200]}"


def _decoded(page: Page) -> str:
    if (text := decode_text(page.content())) is None:
        raise Unreadable(NOT_TEXT)
    return text


def _text(page: Page) -> Iterator[Section]:
    yield Section((), "", _decoded(page))


def _markdown(page: Page) -> Iterator[Section]:
    from quarkmind.streams.sources.pages.markdown import markdown_as_html

    fields, text = split_front_matter(_decoded(page))
    html = markdown_as_html(text, page.suffix == ".mdx")
    return _sections_of(page, html, fields.get("title", ""))


def _rst(page: Page) -> Iterator[Section]:
    from quarkmind.streams.sources.pages.rst import rst_as_html

    return _sections_of(page, rst_as_html(_decoded(page)))


def _word(page: Page) -> Iterator[Section]:
    from quarkmind.streams.sources.pages.converted import word_as_html

    return _without_anchors(page, word_as_html(page.content()))


def _notebook(page: Page) -> Iterator[Section]:
    from quarkmind.streams.sources.pages.converted import notebook_as_html

    return _sections_of(page, notebook_as_html(_decoded(page)))


def _csv(page: Page) -> Iterator[Section]:
    from quarkmind.streams.sources.pages.converted import csv_as_html

    return _without_anchors(page, csv_as_html(_decoded(page)))


def _openapi(page: Page) -> Iterator[Section]:
    from quarkmind.streams.sources.pages.markdown import markdown_as_html
    from quarkmind.streams.sources.pages.openapi import openapi_as_markdown

    return _without_anchors(page, markdown_as_html(openapi_as_markdown(_decoded(page))))


def _without_anchors(page: Page, html: str) -> Iterator[Section]:
    """For a file whose link is a download."""
    return (one._replace(anchor="") for one in _sections_of(page, html))


def _sections_of(page: Page, html: str | None = None, title: str = "") -> Iterator[Section]:
    """`html` is what the page was rendered as, unless it is HTML itself."""
    from bs4 import BeautifulSoup, Tag

    from quarkmind.streams.sources.pages.sections import sections_of
    from quarkmind.streams.sources.pages.visible import apply_styles, is_hidden

    with warnings.catch_warnings(action="ignore"):  # that it looks like XML, or a file's name
        # Python's own parser is quadratic on unclosed tags.
        tree = BeautifulSoup(page.content() if html is None else f"<main>{html}", "lxml")
    apply_styles(tree)

    def shown(tags: list[Tag]) -> list[Tag]:
        return [tag for tag in tags[:10] if not any(map(is_hidden, (tag, *tag.parents)))]

    body: Tag = tree
    if html is None:
        body, *_ = *shown(tree.find_all("main")), *shown(tree.find_all(True, role="main")), tree
        if len(articles := shown(body.find_all("article"))) == 1 and articles[0].h1:
            body = articles[0]  # beside it are a list of its headings, and links to other pages
    if tree.title and not (title or body.h1):
        title = " ".join(tree.title.get_text().split())
    return sections_of(body, title, page.address)


def _pdf(page: Page) -> Iterator[Section]:
    from pypdf import PdfReader

    from quarkmind.streams.sources.pages.pdf_text import visible_text

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it warns of each flaw that it mends
    length = 0
    for number, sheet in enumerate(PdfReader(io.BytesIO(page.content())).pages, 1):
        text = visible_text(sheet).replace("\0", "").encode(errors="replace").decode()
        yield Section((f"page {number}",), f"page={number}", text)
        if (length := length + len(text)) > LARGEST_TEXT:
            raise Unreadable(f"its text is over the limit of {LARGEST_TEXT:,} characters")


READERS: dict[str, Callable[[Page], Iterator[Section]]] = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), _markdown),
    **dict.fromkeys((".txt", ".text"), _text),
    **dict.fromkeys((".html", ".htm"), _sections_of),
    **dict.fromkeys((".csv", ".tsv"), _csv),
    **dict.fromkeys((".json", ".yaml", ".yml"), _openapi),
    ".rst": _rst,
    ".pdf": _pdf,
    ".docx": _word,
    ".ipynb": _notebook,
}
