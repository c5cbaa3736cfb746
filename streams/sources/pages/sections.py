"""A page's tree, as light Markdown under its headings. It visits each element once."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from bs4.element import NavigableString, PageElement, Tag

from quarkmind.model.knowledge.splitting import Section
from quarkmind.streams.sources.pages.visible import is_hidden

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_HEADING_ID = re.compile(r"\{ *#([\w.:-]+) *\}$")
_MARKS = {"b": "**", "strong": "**", "em": "*", "i": "*", "del": "~~", "s": "~~", "code": "`"}
_BLOCKS = {
    "p", "div", "section", "article", "aside", "header", "main", "figure", "figcaption", "details",
    "summary", "dl", "dt", "dd", "caption", "hr", "address", "fieldset",
}  # fmt: skip
_SPACES = re.compile(r"[ \t\r\f\n\0]+")
_FIRST_ROW = re.compile(r"^\| .*\n", re.MULTILINE)
_IN_ADDRESS = "%/:?#[]@!$&'*+,;=~"  # a bracket or a space would end the link
_BREAK = "\0"  # stands for a heading in the text, until that is cut into sections


class _Heading(NamedTuple):
    level: int
    words: str
    """Empty where a definition ends, and the section around it goes on."""
    anchor: str


def sections_of(body: Tag, title: str, address: Callable[[str], str]) -> Iterator[Section]:
    """`address` makes a relative link whole, or gives nothing if it cannot."""
    writer = _Writer(address)
    first, *texts = writer.write(body).split(_BREAK)
    trail = [_Heading(0, title, "")]
    yield Section((title,) if title else (), "", first if texts else first.strip() or title)
    for (heading, after), text in zip(pairwise([*writer.headings, trail[0]]), texts, strict=True):
        trail = [*(above for above in trail if above.level < heading.level), heading]
        if not (text.strip() or after.level > heading.level):
            text = heading.words  # it is all that the page says here
        anchor = next((one.anchor for one in reversed(trail) if one.anchor), "")
        yield Section(tuple(dict.fromkeys(one.words for one in trail if one.words)), anchor, text)


class _Writer:
    def __init__(self, address: Callable[[str], str]) -> None:
        self.headings: list[_Heading] = []
        self._address, self._slugs, self._defined = address, Counter[str](), len(_HEADINGS) + 1

    def write(self, node: PageElement) -> str:
        if not isinstance(node, Tag):  # a comment and its like are subclasses
            return _SPACES.sub(_one_space, node) if type(node) is NavigableString else ""
        if is_hidden(node):
            return ""
        if node.name in _HEADINGS:
            return self._heading(node)
        if node.name == "pre":
            return f"\n\n```{_language(node)}\n{''.join(_plain(node)).strip(chr(10))}\n```\n\n"
        if node.name in ("ul", "ol"):
            return f"\n\n{''.join(self._items(node))}\n"
        if node.name == "tr":
            cells = (" ".join(self.write(x).split()) for x in node.children if isinstance(x, Tag))
            return f"| {' | '.join(cells)} |\n"
        if node.name in ("thead", "tbody", "tfoot", "table"):
            rows = self._join(x for x in node.children if isinstance(x, Tag))
            return f"\n\n{_FIRST_ROW.sub(_ruled, rows, 1)}\n" if node.name == "table" else rows
        if node.name == "dl" and node.find("dt", class_="sig", recursive=False):
            return self._definitions(node)
        if node.name == "a":
            return self._link(str(node.get("href", "")), self._join(node.children))
        return _marked(node, self._join(node.children))

    def _join(self, nodes: Iterable[PageElement]) -> str:
        return "".join(map(self.write, nodes))

    def _heading(self, node: Tag) -> str:
        words = " ".join("".join(_plain(node)).split())
        given = _HEADING_ID.search(words)
        words = words[: given.start()].strip() if given else words
        if not words:
            return ""
        anchor = given[1] if given else _own_id(node) or self._slug(words)
        self.headings.append(_Heading(_HEADINGS[node.name], words, anchor))
        return _BREAK

    def _slug(self, heading: str) -> str:
        """As GitHub and most site generators make it. They number those that repeat."""
        slug = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        self._slugs[slug] += 1
        return slug if self._slugs[slug] == 1 else f"{slug}-{self._slugs[slug] - 1}"

    def _definitions(self, node: Tag) -> str:
        """Sphinx describes a setting or a function so. Each is a section, below any heading."""
        level, parts = self._defined, []
        self._defined += 1
        for child in node.children:
            if isinstance(child, Tag) and child.name == "dt" and not is_hidden(child):
                signature = " ".join("".join(_plain(child)).split())
                name = signature.partition("(")[0]
                self.headings.append(_Heading(level, name, str(child.get("id", ""))))
                parts.append(_BREAK + f"`{signature}`" * (signature != name))
            else:
                parts.append(self.write(child))
        self._defined -= 1
        self.headings.append(_Heading(level, "", ""))
        return "".join(parts) + _BREAK

    def _link(self, link: str, text: str) -> str:
        words, link = text.strip(), link.replace(_BREAK, "").strip()
        if not (words and link) or link.startswith("#") or link == words or _BREAK in words:
            return text
        with suppress(ValueError):
            address = link if urlsplit(link).scheme else self._address(link)
            if address.startswith(("http://", "https://")):
                return text.replace(words, f"[{words}]({quote(address, _IN_ADDRESS)})", 1)
        return text

    def _items(self, node: Tag) -> Iterator[str]:
        start = str(node.get("start", ""))
        number = int(start) if start.isdecimal() and len(start) < 10 else 1
        for text in filter(None, (self.write(child).strip() for child in node.children)):
            bullet = f"{number}. " if node.name == "ol" else "- "
            if "```" not in text:  # a fence stays at the margin, where it is known for one
                text = re.sub(r"\n+", "\n" + " " * len(bullet), text)
            yield f"{bullet}{text}\n"
            number += 1


def _marked(node: Tag, text: str) -> str:
    words = text.strip()
    if node.name == "br":
        return "\n"
    if node.name == "blockquote":
        return "\n\n> " + words.replace("\n", "\n> ") + "\n\n"
    if node.name in _BLOCKS:
        return f"\n\n{words}\n\n"
    if not words or _BREAK in words:
        return text
    is_literal = node.name == "span" and "literal" in node.get_attribute_list("class")  # docutils'
    mark = "`" if is_literal else _MARKS.get(node.name, "")
    return text.replace(words, mark + words + mark, 1)


def _plain(node: PageElement) -> Iterator[str]:
    if type(node) is NavigableString:
        yield node.replace(_BREAK, "")
    elif isinstance(node, Tag) and not is_hidden(node):
        yield "\n" * (node.name == "br")
        for child in node.children:
            yield from _plain(child)


def _one_space(spaces: re.Match[str]) -> str:
    return "\n" if "\n" in spaces[0] else " "


def _language(block: Tag) -> str:
    classes = block.code.get_attribute_list("class") if block.code else []
    return next((c.removeprefix("language-") for c in classes if c.startswith("language-")), "")


def _own_id(heading: Tag) -> str:
    """Its own, that of the section that it opens, or that of an anchor inside it."""
    around = heading.parent
    is_section = around and (
        around.name == "section" or "section" in around.get_attribute_list("class")
    )
    opened = around if is_section and not heading.find_previous_sibling(list(_HEADINGS)) else None
    holders = filter(None, (heading, opened, *heading.find_all("a")))
    return str(next(filter(None, (one.get("id") or one.get("name") for one in holders)), ""))


def _ruled(row: re.Match[str]) -> str:
    """The rule under it marks a table's first row as its header."""
    return f"{row[0]}{'|-' * (row[0].count(' | ') + 1)}|\n"
