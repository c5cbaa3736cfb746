"""Markdown as HTML, without what a site generator would not show of it."""

import re
from collections.abc import Iterator
from html import escape

from markdown_it import MarkdownIt

from quarkmind.streams.sources.pages.mdx import FENCE, IMPORT, without_javascript

# How code, comments and the tags of site generators open and close once rendered.
# U+E000 stands for a star, which Markdown would take for emphasis.
_SPANS = {
    r"<code\b": r"</code>",
    r"(?:<|&lt;)!--": r"--(?:>|&gt;)",
    r"\{\{?-?\s{0,9}/\ue000": r"\ue000/\s{0,9}-?\}\}?",
    r"\{%-? ?comment ?-?%\}": r"\{%-? ?endcomment ?-?%\}",
    r"\{#(?![\w.:-]{1,200} ?\})": r"#\}",
    r"\{\{?%": r"%\}\}?",
    r"\{\{&lt;": r"&gt;\}\}",
    r"\{::comment\}": r"\{:/(?:comment)?\}",
}
_OPENS = re.compile("|".join(f"({opens})" for opens in _SPANS))
_CLOSES = dict(enumerate(map(re.compile, _SPANS.values()), 1))
_CODE = 1
_STARRED = re.compile(r"(?<=\{)-?\s{0,9}/\*|\*/(?=\s{0,9}-?\})")
_BARE_TAG = re.compile(
    r"<(?!(?:br|hr|wbr|p|li|t[dhr]|d[dt])[ >])([a-z][\w-]*)(?: (?!hidden)[a-z]+){0,5}>",
    re.IGNORECASE,
)
_INDENTED_TEXT = re.compile(r'^(?:!!! |\?\?\?\+? |=== ")', re.MULTILINE)  # a box or tab of MkDocs
_BOX = re.compile(
    rf'{FENCE}|^(?P<indent>[ \t]*)(?::{{3,}} ?|(?:!!!|\?\?\?\+?) |=== (?="))'
    r"(?P<kind>\w*)(?P<title>.*)"
    r'|^[ \t]*\{[{%<]{1,2} ?\w+ [^\n]{0,200}?\btitle="(?P<tab>[^"\n]*)"[^\n]{0,200}[%>]\}\}?$',
    re.MULTILINE,
)
_IMPORTS = re.compile(rf"{FENCE}|(?P<found>{IMPORT})", re.MULTILINE)


class _Renderer(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Nothing here is shown as HTML, and a picture that it refused would be left as text."""
        return True


def markdown_as_html(text: str, is_mdx: bool = False) -> str:
    """A file that imports a component is MDX, whatever its name."""
    if is_mdx := is_mdx or any(one["found"] for one in _IMPORTS.finditer(text)):
        text = without_javascript(text)
    renderer = _Renderer().enable(["table", "strikethrough"])
    if is_mdx or _INDENTED_TEXT.search(text):
        renderer.disable("code")
    text = _STARRED.sub(lambda found: found[0].replace("*", "\ue000"), _BOX.sub(_box_title, text))
    html = renderer.render(text.replace("\\<!--", "\\<\ue001!--"))  # escaped, it opens no comment
    # A tag that is never closed is a placeholder, as in "/ban <user>", or is only spoken of.
    closed = {name.lower() for name in re.findall(r"</([\w-]+)", html)}
    html = _BARE_TAG.sub(lambda tag: tag[0] if tag[1].lower() in closed else escape(tag[0]), html)
    return "".join(_outside_comments(html)).replace("\ue000", "*").replace("\ue001", "")


def _box_title(found: re.Match[str]) -> str:
    """What a reader sees of the line that opens or closes a note, a warning or a tab."""
    if found["kind"] is None:
        return found[0] if found["tab"] is None else f"\n{found['tab']}\n"
    title = ": ".join(filter(None, (found["kind"].capitalize(), found["title"].strip(' "[]{}'))))
    return f"\n{found['indent']}{title}\n"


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
