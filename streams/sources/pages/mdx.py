"""MDX as Markdown: its imports, expressions and components' tags are code that no reader sees."""

import re
from collections.abc import Iterator
from html import escape

from quarkmind.streams.sources.pages.page import Unreadable

FENCE = (
    r"^[ \t>]*+(?:[-*+] +|\d+\. +)?(?P<fence>`{3,}+|~{3,}+)[^`\n]*+\n"
    r"(?s:.*?)(?:^[ \t>]*+(?P=fence)|\Z)"
)
"""A block of code. One that is never closed runs to the end."""
IMPORT = r"""^import [\w{},*\s]{1,500}? from ["'][^"'\n]+["'];? *$"""

_SPAN = r"(?<!`)(?P<ticks>`++)(?:[^\n]|\n(?!\n)){1,500}?(?<!`)(?P=ticks)(?!`)"
_MATHS = r"\$\$[^$]{1,2000}\$\$|\$[^\s$][^$\n`]{0,200}(?<!\s)\$"
_CODE_STARTS = re.compile(
    rf"{FENCE}|{_SPAN}|{_MATHS}|\\.|\{{ *#[\w.:-]+ *\}}"
    r"|(?P<module>(?:\A\s*+|(?<=\n\n))(?:import|export)\s|"
    rf"(?={IMPORT})import)"
    r"|(?P<tag></?(?:[A-Za-z][\w.-]*+(?=\s|/?>)|(?=>)))|(?P<expression>\{)",
    re.MULTILINE,
)
_STRING = r"""(?<!\\)(?:"(?:\\.|[^"\\\n])*+"|(?<!\w)'(?:\\.|[^'\\\n])*+'|`(?:\\.|[^`\\])*+`)"""
_JAVASCRIPT = re.compile(rf"{_STRING}|/\*(?s:.*?)(?:\*/|\Z)|(?<!:)//.*|[{{}}>]|\n(?=[ \t]*\n)|\Z")
_ENDS = {"module": ("\n", ""), "tag": (">",), "expression": ("}",)}
_ATTRIBUTE = re.compile(r"""(?<=\s)([\w-]+)=\{?(?:"([^"]*)"|'([^']*)')""")
_HIDES = re.compile(
    r"""display: ?["']?none|visibility: ?["']?hidden|\shidden(?:=\{true\})?(?=[\s/>])"""
)
_SHOWN = ("title", "label", "name", "header", "heading", "summary", "caption", "description")
_OF_A_PARAMETER = ("path", "query", "body", "type", "default")
_KEPT = {"href": "href", "id": "id", "className": "class", "class": "class", "role": "role"}
_HEADING_ID = re.compile(r"\{/\* *(#[\w-]+) *\*/\}")
_REST_OF_LINE = re.compile(r"[ \t]*(?:\n|\Z)")
_MOST_UNCLOSED = 20  # each is searched to the end


def without_javascript(text: str) -> str:
    return "".join(_shown(text))


def _shown(text: str) -> Iterator[str]:
    kept_from = place = unclosed = 0
    hiding: list[str] = []
    while start := _CODE_STARTS.search(text, place):
        kind, place = start.lastgroup, start.end()
        if kind not in _ENDS:
            continue
        if (end := _end_of(text, place, _ENDS[kind])) is None:
            if (unclosed := unclosed + 1) > _MOST_UNCLOSED:
                raise Unreadable("it is not MDX: its braces or tags are never closed")
            continue
        before, code = text[kept_from : start.start()], text[start.start() : end]
        shown = _tag(code, hiding) if kind == "tag" else _value(code) * (kind == "expression")
        indent = before.rpartition("\n")[2]
        if not indent.strip() and start.start() and _REST_OF_LINE.match(text, end):
            shown = f"\n{indent}{shown}\n"  # so that the Markdown around it is read as such
        yield before + shown
        kept_from = place = end
    yield text[kept_from:]


def _end_of(text: str, place: int, ends: tuple[str, ...]) -> int | None:
    """Past the first of `ends` that is outside braces, strings and comments."""
    depth = 0
    for token in _JAVASCRIPT.finditer(text, place):
        if not depth and token[0] in ends:
            return token.end()
        depth += (token[0] == "{") - (token[0] == "}" and depth > 0)
    return None


def _tag(code: str, hiding: list[str]) -> str:
    """An HTML element stays one. Of a component, only its title does."""
    name = re.split(r"[\s/>]", code.lstrip("</"))[0]
    closes, is_empty = code.startswith("</"), code.endswith("/>")
    given = {found[1]: found[2] or found[3] or "" for found in _ATTRIBUTE.finditer(code)}
    hidden = bool(_HIDES.search(_ATTRIBUTE.sub("", code) + given.get("style", "")))
    if name[:1].islower():
        kept = "".join(f' {_KEPT[n]}="{escape(v)}"' for n, v in given.items() if n in _KEPT)
        opening = f"<{name}{kept}{' hidden' * hidden} >"
        return opening * (not closes) + f"</{name}>" * ((closes or is_empty) and name != "br")
    if closes and hiding[-1:] == [name]:
        hiding.pop()
        return "</div>"
    if (hidden or hiding[-1:] == [name]) and not is_empty:
        hiding.append(name)
        return "<div hidden>"
    shown = _SHOWN + _OF_A_PARAMETER * name.endswith("Field")
    return "".join(f"{escape(given[n])} " for n in shown if n in given and not hidden)


def _value(expression: str) -> str:
    """Only a string is known without running the page."""
    if heading_id := _HEADING_ID.fullmatch(expression):
        return f"{{{heading_id[1]}}}"
    if not re.fullmatch(_STRING, inner := expression[1:-1].strip()):
        return ""
    return f"\n```\n{inner[1:-1]}\n```\n" if "\n" in inner else escape(inner[1:-1])
