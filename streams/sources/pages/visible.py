"""What a page's reader sees of it. The rest is never indexed."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bs4 import Tag

_NOT_CONTENT = {
    "script", "style", "nav", "footer", "template", "noscript", "svg", "head", "title", "iframe",
    "datalist", "video", "audio",
}  # fmt: skip
_HIDING_CLASSES = {
    "headerlink", "hidden", "hide", "invisible", "d-none", "is-hidden", "sr-only",
    "visually-hidden",
}  # fmt: skip
_HIDES = re.compile(
    r"visibility\s*:\s*(?:hidden|collapse)|(?:left|top|text-indent)\s*:\s*-\d{4}"
    r"|(?<![\w-])color\s*:\s*(?:transparent|rgba\((?:[\d ]{1,5},){3} ?0\))"
    r"|(?<![\w-])opacity\s*:\s*0(?:\.0*)?\s*(?:[;!]|$)",
    re.IGNORECASE,
)
_SHOWN_ANYWAY = re.compile(r"animation|background-clip", re.IGNORECASE)  # a fade-in, a gradient
_NO_COLOUR = {"", "inherit", "initial", "unset", "revert", "transparent"}
_NO_SIZE = re.compile(r"font-size\s*:\s*0[a-z%]{0,3}\s*(?:[;!]|$)", re.IGNORECASE)
_DISPLAYS = re.compile(
    r"display\s*:\s*(?!none)\w|visibility\s*:\s*visible|opacity\s*:\s*1", re.IGNORECASE
)
_ON_SOME_SCREENS = re.compile(r"(?:\w+:|d-\w+-)(?:block|flex|grid|inline|table)")
_ALWAYS = ("@media screen", "@media all")
_MOST_STYLES = 200  # rules that hide, in one page
# How code, and the comments of HTML and of site generators, open and close once rendered.
# U+E000 stands for a star, which Markdown would take for emphasis.
_SPANS = {
    r"<code\b": r"</code>",
    r"(?:<|&lt;)!--": r"--(?:>|&gt;)",
    r"\{\{?-?\s{0,9}/\ue000": r"\ue000/\s{0,9}-?\}\}?",
    r"\{%-? ?comment ?-?%\}": r"\{%-? ?endcomment ?-?%\}",
    r"\{#(?![\w-]{1,200} ?\})": r"#\}",
    r"\{::comment\}": r"\{:/(?:comment)?\}",
}
_OPENS = re.compile("|".join(f"({opens})" for opens in _SPANS))
_CLOSES = dict(enumerate(map(re.compile, _SPANS.values()), 1))
_CODE = 1
_STARRED = re.compile(r"(?<=\{)-?\s{0,9}/\*|\*/(?=\s{0,9}-?\})")
_JSX_HIDES = re.compile(r"""style=\{\{[^{}]{0,200}?display: ?["']none[^{}]{0,200}\}\}""")
_BARE_TAG = re.compile(r"<(?!(?:br|hr|wbr|p|li|t[dhr]|d[dt])>)([a-z][\w-]*)>", re.IGNORECASE)
_MDX_CODE = ("import ", "export ")
_INDENTED_TEXT = re.compile(r'^(?:!!! |\?\?\?\+? |=== ")', re.MULTILINE)  # a box or tab of MkDocs
_RST_HIDDEN = re.compile(
    r"(\s*(?:[-*+] )?)\.\.(?:$|\s+(?:(?:todo|meta|raw|index|ifconfig)::|only::(?! html$)"
    r"|(?![_|]|\[\S+\]|[\w:+.-]+ ?::)))"
)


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
    return bool(by_class or by_size or "hidden" in tag.attrs or _hides(style))


def _hides(style: str) -> bool:
    pairs = (one.partition(":") for one in style.lower().split(";"))
    values = {name.strip(): value.replace("!important", "").strip() for name, _, value in pairs}
    grounds = values.get("background"), values.get("background-color")
    if values.get("display") == "none" or values.get("color", "") in set(grounds) - _NO_COLOUR:
        return True
    return bool(_HIDES.search(style) and not _SHOWN_ANYWAY.search(style))


def apply_styles(page: "Tag") -> None:
    """Mark what the page's own style sheets hide."""
    from soupsieve import SelectorSyntaxError

    sheets = (sheet for sheet in page.find_all("style") if sheet.get("media") != "print")
    rules = [rule for sheet in sheets for rule in _rules(sheet.get_text())]

    def matched(applies: Callable[[str], object]) -> Iterator["Tag"]:
        selectors = [
            one for selector, body in rules if applies(body) for one in selector.split(",")
        ]
        for selector in selectors[:_MOST_STYLES]:
            with suppress(SelectorSyntaxError, NotImplementedError):  # such as `p::before`
                # A rule for a whole kind of element loses to one that hides some of them.
                yield from page.select(selector) if applies is _hides or "." in selector else ()

    if hidden := list(matched(_hides)):
        shown = set(map(id, matched(_DISPLAYS.search)))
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

    text = _STARRED.sub(lambda found: found[0].replace("*", "\ue000"), text)
    text = text.replace("\\<!--", "\\<\ue001!--")  # escaped, so it opens no comment
    renderer = MarkdownIt().enable(["table", "strikethrough"])
    if is_mdx or _INDENTED_TEXT.search(text):
        renderer.disable("code")
    if is_mdx:
        text = _JSX_HIDES.sub("hidden", text)
    for token in (tokens := renderer.parse(text)):
        if is_mdx and token.type == "inline" and token.content.startswith(_MDX_CODE):
            token.children = []
    html = renderer.renderer.render(tokens, renderer.options, {})
    # A tag that is never closed is a placeholder, as in "/ban <user>", or is only spoken of.
    closed = {name.lower() for name in re.findall(r"</([\w-]+)", html)}
    html = _BARE_TAG.sub(lambda tag: tag[0] if tag[1].lower() in closed else escape(tag[0]), html)
    return "".join(_outside_comments(html)).replace("\ue000", "*").replace("\ue001", "")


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
