"""What a page's reader sees of it. The rest is never indexed."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from bs4 import Tag
from soupsieve import SelectorSyntaxError

_NOT_CONTENT = {
    "script", "style", "nav", "footer", "template", "noscript", "svg", "head", "title", "iframe",
    "datalist", "video", "audio",
}  # fmt: skip
_HIDING_CLASSES = {
    "headerlink", "hidden", "hide", "invisible", "d-none", "is-hidden", "sr-only",
    "visually-hidden", "hash-link", "header-anchor",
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


def is_hidden(tag: Tag) -> bool:
    """Whether it is no content, or says that it is not to be seen."""
    if tag.name in _NOT_CONTENT or (tag.name == "dialog" and "open" not in tag.attrs):
        return True
    if not tag.attrs or tag.name in ("html", "body"):  # which a script shows once it has loaded
        return False
    if tag.get("role") == "navigation":
        return True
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


def apply_styles(page: Tag) -> None:
    """Mark what the page's own style sheets hide."""
    sheets = (sheet for sheet in page.find_all("style") if sheet.get("media") != "print")
    rules = [rule for sheet in sheets for rule in _rules(sheet.get_text())]

    def matched(applies: Callable[[str], object]) -> Iterator[Tag]:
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
