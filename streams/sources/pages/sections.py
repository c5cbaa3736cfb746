"""A page's tree, as light Markdown under its headings. It visits each element once."""

import re
from collections.abc import Iterable, Iterator

from bs4.element import NavigableString, PageElement, Tag

from quarkmind.model.knowledge.splitting import Section
from quarkmind.streams.sources.pages.visible import is_hidden

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_HEADING_ID = re.compile(r"\{ *#([\w-]+) *\}$")
_MARKS = {"b": "**", "strong": "**", "em": "*", "i": "*", "del": "~~", "s": "~~", "code": "`"}
_BLOCKS = {
    "p", "div", "section", "article", "aside", "header", "main", "figure", "figcaption", "details",
    "summary", "dl", "dt", "dd", "caption", "hr", "address", "fieldset",
}  # fmt: skip
_SPACES = re.compile(r"[ \t\r\f\n\0]+")
_BREAK = "\0"  # stands for a heading in the text, until that is cut into sections


def sections_of(body: Tag, title: str) -> Iterator[Section]:
    writer = _Writer()
    first, *texts = writer.write(body).split(_BREAK)
    trail = {0: title}
    yield Section((title,) if title else (), "", first)
    for (level, words, anchor), text in zip(writer.headings, texts, strict=True):
        trail = {n: above for n, above in trail.items() if n < level} | {level: words}
        yield Section(tuple(dict.fromkeys(filter(None, trail.values()))), anchor, text)


class _Writer:
    def __init__(self) -> None:
        self.headings: list[tuple[int, str, str]] = []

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
            return f"\n\n{rows}\n" if node.name == "table" else rows
        return _marked(node, self._join(node.children))

    def _join(self, nodes: Iterable[PageElement]) -> str:
        return "".join(map(self.write, nodes))

    def _heading(self, node: Tag) -> str:
        words = " ".join("".join(_plain(node)).split())
        given = _HEADING_ID.search(words)
        words = words[: given.start()].strip() if given else words
        anchor = given[1] if given else str(node.get("id") or _slug(words))
        self.headings.append((_HEADINGS[node.name], words, anchor))
        return _BREAK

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
    if node.name == "a" and (address := node.get("href")) and address != words:
        return text.replace(words, f"[{words}]({str(address).replace(_BREAK, '')})", 1)
    mark = _MARKS.get(node.name, "")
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


def _slug(heading: str) -> str:
    """As GitHub and most site generators make it."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
