"""What a page's reader sees of it. The rest is never indexed."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from html import escape
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bs4 import Tag
    from pypdf import PageObject

_NOT_CONTENT = {
    "script", "style", "nav", "footer", "template", "noscript", "svg", "head", "title", "iframe",
    "datalist",
}  # fmt: skip
_HIDING_CLASSES = {"headerlink", "hidden", "d-none", "is-hidden", "sr-only", "visually-hidden"}
_HIDES = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)|(?<![\w-])color\s*:\s*transparent"
    r"|(?<![\w-])opacity\s*:\s*0(?:\.0*)?\s*(?:[;!]|$)",
    re.IGNORECASE,
)
_NO_SIZE = re.compile(r"font-size\s*:\s*0[a-z%]{0,3}\s*(?:[;!]|$)", re.IGNORECASE)
_DISPLAYS = re.compile(r"display\s*:\s*(?!none)\w|visibility\s*:\s*visible", re.IGNORECASE)
_ON_SOME_SCREENS = re.compile(r"(?:\w+:|d-\w+-)(?:block|flex|grid|inline|table)")
_ALWAYS = ("@media screen", "@media all")
_MOST_STYLES = 200  # rules that hide, in one page
# How code, and the comments of HTML and of site generators, open and close once rendered.
# U+E000 stands for a star, which Markdown would take for emphasis.
_SPANS = {
    r"<code\b": r"</code>",
    r"(?:<|&lt;)!--": r"--(?:>|&gt;)",
    r"\{\{?-? ?/\ue000": r"\ue000/ ?-?\}\}?",
    r"\{%-? ?comment ?-?%\}": r"\{%-? ?endcomment ?-?%\}",
    r"\{#(?![\w-]{1,200} ?\})": r"#\}",
    r"\{::comment\}": r"\{:/(?:comment)?\}",
}
_OPENS = re.compile("|".join(f"({opens})" for opens in _SPANS))
_CLOSES = dict(enumerate(map(re.compile, _SPANS.values()), 1))
_CODE = 1
_BARE_TAG = re.compile(r"<(?!(?:br|hr|wbr|p|li|t[dhr]|d[dt])>)([a-z][\w-]*)>", re.IGNORECASE)
_MDX_CODE = ("import ", "export ")
_RST_HIDDEN = re.compile(
    r"(\s*)\.\.(?:$|\s+(?:(?:todo|meta|raw|only|ifconfig)::|(?![\[_|]|[\w:+.-]+ ?::)))"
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
    if "-" in tag.name or tag.get("role") == "tabpanel" or tag.get("hidden") == "until-found":
        return False  # a tab, or a site's own folding box, which a click opens
    classes, style = tag.get_attribute_list("class"), str(tag.get("style", ""))
    by_class = _HIDING_CLASSES.intersection(classes) and not any(
        map(_ON_SOME_SCREENS.match, classes)
    )
    by_size = _NO_SIZE.search(style) and not tag.find()  # an element inside may have its own
    return bool(by_class or by_size or "hidden" in tag.attrs or _HIDES.search(style))


def apply_styles(page: "Tag") -> None:
    """Mark what the page's own style sheets hide."""
    from soupsieve import SelectorSyntaxError

    rules = [rule for sheet in page.find_all("style") for rule in _rules(sheet.get_text())]

    def matched(style: re.Pattern[str]) -> Iterator["Tag"]:
        selectors = [
            one for selector, body in rules if style.search(body) for one in selector.split(",")
        ]
        for selector in selectors[:_MOST_STYLES]:
            with suppress(SelectorSyntaxError, NotImplementedError):  # such as `p::before`
                # A rule for a whole kind of element loses to one that hides some of them.
                yield from page.select(selector) if style is _HIDES or "." in selector else ()

    if hidden := list(matched(_HIDES)):
        shown = set(map(id, matched(_DISPLAYS)))
        for tag in hidden:
            if id(tag) not in shown:
                tag["hidden"] = ""


def _rules(sheet: str) -> Iterator[tuple[str, str]]:
    """The selector and the body of each rule that holds on any screen."""
    around: list[str] = []
    conditions = 0
    for text, brace in re.findall(r"([^{}]*)([{}]|\Z)", re.sub(r"(?s)/\*.*?(?:\*/|\Z)", "", sheet)):
        if brace == "{":
            around.append(" ".join(text.rpartition(";")[2].split()))
            conditions += around[-1] not in _ALWAYS
        elif brace and around:
            selector = around.pop()
            conditions -= selector not in _ALWAYS
            if not conditions:
                yield selector, text


def markdown_as_html(text: str, is_mdx: bool) -> str:
    from markdown_it import MarkdownIt

    text = re.sub(r"(?<=\{)-? ?/\*|\*/(?= ?-?\})", lambda m: m[0].replace("*", "\ue000"), text)
    renderer = MarkdownIt().enable(["table", "strikethrough"])
    for token in (tokens := renderer.parse(text)):
        if is_mdx and token.type == "inline" and token.content.startswith(_MDX_CODE):
            token.children = []
    html = renderer.renderer.render(tokens, renderer.options, {})
    # A tag that is never closed is a placeholder, as in "/ban <user>", or is only spoken of.
    closed = {name.lower() for name in re.findall(r"</([\w-]+)", html)}
    html = _BARE_TAG.sub(lambda tag: tag[0] if tag[1].lower() in closed else escape(tag[0]), html)
    return "".join(_outside_comments(html)).replace("\ue000", "*")


def _outside_comments(html: str) -> Iterator[str]:
    """The renderer leaves a comment as text if it holds a blank line, or is a generator's."""
    kept_from, place, closers = 0, 0, dict(_CLOSES)
    while opens := _OPENS.search(html, place):
        kind, place = opens.lastindex or 0, opens.end()
        if kind in closers and (closes := closers[kind].search(html, place)):
            place = closes.end()
            if kind != _CODE:
                yield html[kept_from : opens.start()]
                kept_from = place
        else:
            closers.pop(kind, None)  # so that the rest is not searched for it again
    yield html[kept_from:]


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
    from pypdf.generic import NameObject

    content = page.get_contents()
    if content is not None:
        operations = [*_seen(content.operations)]
        if len(operations) < len(content.operations):
            content.operations = operations
            page[NameObject("/Contents")] = content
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
