"""What a page's reader sees of it. The rest is never indexed."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bs4 import Tag
    from pypdf import PageObject

_NOT_CONTENT = {
    "script", "style", "nav", "footer", "template", "noscript", "svg", "head", "title", "iframe",
    "object", "datalist",
}  # fmt: skip
_HIDING_CLASSES = {"headerlink", "hidden", "d-none", "is-hidden", "sr-only", "visually-hidden"}
_HIDES = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)|(?<![\w-])color\s*:\s*transparent"
    r"|(?<![\w-])(?:opacity|font-size)\s*:\s*0(?:\.0*)?[a-z%]{0,3}\s*(?:[;!}]|$)",
    re.IGNORECASE,
)
_MOST_STYLES = 200  # rules that hide, in one page
# Site generators' comments. Each pair is wrapped in HTML's, which the renderer knows from code.
_COMMENTS = re.compile(
    r"(?P<opens>\{ ?/\*|\{%-? ?comment ?-?%\}|\{#(?=\s)|\{\{/\*|\{::comment\})"
    r"|\*/ ?\}\}?|\{%-? ?endcomment ?-?%\}|(?<=\s)#\}|\{:/comment\}"
)
_OPENS, _CLOSES = "<!--\ue000", "\ue000-->"
_MDX_CODE = ("import ", "export ")
_RST_HIDDEN = re.compile(
    r"(\s*)\.\.(?:$|\s+(?:(?:todo|meta|raw|only|ifconfig)::|(?!\[|[\w:+.-]+ ?::)))"
)
_INVISIBLE_MODES = (3, 7)
_PICTURES = (b"Do", b"INLINE IMAGE", b"sh")
_PAINTS = (*_PICTURES, b"f", b"F", b"f*", b"B", b"B*", b"b", b"b*")
_SHOWS = (b"Tj", b"TJ", b"'", b'"')
_WHITE = {b"g": [1], b"rg": [1, 1, 1], b"k": [0, 0, 0, 0]}


def is_hidden(tag: "Tag") -> bool:
    """Whether it is no content, or says that it is not to be seen."""
    if tag.name in _NOT_CONTENT or (tag.name == "dialog" and "open" not in tag.attrs):
        return True
    if not tag.attrs or tag.name in ("html", "body"):  # which a script shows once it has loaded
        return False
    by_class = not _HIDING_CLASSES.isdisjoint(tag.get_attribute_list("class"))
    return by_class or "hidden" in tag.attrs or bool(_HIDES.search(str(tag.get("style", ""))))


def apply_styles(page: "Tag") -> None:
    """Mark what the page's own style sheets hide."""
    from soupsieve import SelectorSyntaxError

    selectors = [one for sheet in page.find_all("style") for one in _hiding(sheet.get_text())]
    for selector in selectors[:_MOST_STYLES]:
        with suppress(SelectorSyntaxError, NotImplementedError):  # such as `p::before`
            for tag in page.select(selector):
                tag["hidden"] = ""


def _hiding(sheet: str) -> Iterator[str]:
    """The selectors of the rules that hide something whatever the screen."""
    depth, selector = 0, ""
    for text, brace in re.findall(r"([^{}]*)([{}]|\Z)", re.sub(r"(?s)/\*.*?(?:\*/|\Z)", "", sheet)):
        if brace == "{":
            depth, selector = depth + 1, text.rpartition(";")[2].strip()
        elif brace and (depth := depth - 1) == 0 and _HIDES.search(text):
            yield from selector.split(",")


def markdown_as_html(text: str, is_mdx: bool) -> str:
    from markdown_it import MarkdownIt

    is_open = False
    ends = [mark.end() for mark in _COMMENTS.finditer(text) if not mark["opens"]]

    def wrap(mark: re.Match[str]) -> str:
        nonlocal is_open
        was_open, is_open = is_open, bool(mark["opens"] and ends and mark.end() <= ends[-1])
        if was_open == is_open:
            return mark[0]
        return _OPENS + mark[0] if is_open else mark[0] + _CLOSES

    renderer = MarkdownIt().enable(["table", "strikethrough"])
    for token in (tokens := renderer.parse(_COMMENTS.sub(wrap, text))):
        if is_mdx and token.type == "inline" and token.content.startswith(_MDX_CODE):
            token.children = []
    html: str = renderer.renderer.render(tokens, renderer.options, {})
    # One that holds a blank line is left as text, unless it starts a line. Code keeps its own.
    parts = re.split(r"(?s)(<code.*?(?:</code>|\Z))", html)
    for number, part in enumerate(parts):
        around = ("", "") if number % 2 else ("<!--", "-->")
        parts[number] = part.replace("&lt;!--\ue000", around[0]).replace("\ue000--&gt;", around[1])
    return "".join(parts)


def without_rst_comments(text: str) -> str:
    """A comment, like a directive that is not published, takes the lines indented under it."""
    kept, hidden_past = [], None
    for line in text.expandtabs().split("\n"):
        indent = len(line) - len(line.lstrip())
        if hidden_past is not None and (indent > hidden_past or not line.strip()):
            continue
        hidden_past = len(found[1]) if (found := _RST_HIDDEN.match(line)) else None
        kept.append("" if found else line)
    return "\n".join(kept)


def visible_text(page: "PageObject") -> str:
    """Without text that is drawn invisibly, or in white, where nothing lies beneath it.

    A scan's text is invisible too, over the picture of itself.
    """
    content = page.get_contents()
    if content is not None:
        operations = [*_seen(content.operations)]
        if len(operations) < len(content.operations):
            content.operations = operations
            page.replace_contents(content)
    return page.extract_text()


def _seen(operations: Sequence[tuple[Any, bytes]]) -> Iterator[tuple[Any, bytes]]:
    invisible = white = painted = False
    saved: list[tuple[bool, bool]] = []
    is_scan = any(operator in _PICTURES for _, operator in operations)
    for operands, operator in operations:
        if operator == b"q":
            saved.append((invisible, white))
        elif operator == b"Q" and saved:
            invisible, white = saved.pop()
        elif operator == b"Tr":
            invisible = operands[0] in _INVISIBLE_MODES
        elif operator in (*_WHITE, b"sc", b"scn"):
            white = operands == _WHITE.get(operator) or operands == _WHITE[b"rg"]
        elif operator in _PAINTS:
            painted |= operator in _PICTURES or not white
        if not (operator in _SHOWS and ((invisible and not is_scan) or (white and not painted))):
            yield operands, operator
