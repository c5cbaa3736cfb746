"""reStructuredText as HTML. Sphinx's directives and roles are read without Sphinx."""

import re
from collections import defaultdict
from typing import Any

from docutils import nodes
from docutils.core import publish_doctree, publish_from_doctree
from docutils.parsers.rst import Directive, directives, roles
from docutils.parsers.rst.languages import en
from docutils.utils import unescape
from docutils.writers.html5_polyglot import Writer

_SETTINGS = {
    "_disable_config": True,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "report_level": 5,
    "halt_level": 5,
    "traceback": True,
    "doctitle_xform": False,
    "initial_header_level": 1,
    "strip_comments": True,
    "syntax_highlight": "none",
    "embed_stylesheet": False,
    "line_length_limit": 100_000,
}
_UNSEEN = {
    "todo", "meta", "raw", "index", "ifconfig", "toctree", "contents", "include", "literalinclude",
    "image", "highlight", "module", "currentmodule", "automodule", "testsetup", "testcleanup",
    "default-domain", "tabularcolumns",
}  # fmt: skip
_CODE = {"code", "code-block", "sourcecode", "code-tab", "doctest", "testcode", "testoutput"}
_OBJECTS = {
    "class", "function", "method", "attribute", "data", "exception", "option", "envvar", "confval",
    "describe",
}  # fmt: skip
_LABELS = {
    "versionadded": "Added in version",
    "versionchanged": "Changed in version",
    "deprecated": "Deprecated since version",
    "seealso": "See also",
}
_PROSE_ROLES = ("ref", "doc", "term", "guilabel", "menuselection", "abbr", "dfn", "issue", "pr")
_DIRECTIVE = re.compile(r"\.\. +(?:\|[^|\n]{1,200}\| +)?([\w:+.-]{1,60}?) ?::")
_ROLE = re.compile(r"(?<!\w):(\w[\w:+.-]{0,60}):`")
_IN_HTML = re.compile(r"^(?!.* and )(?:.*(?<!not )\bhtml\b|not (?!html)\w+$)")
_TITLED = re.compile(r"(.+) <([^<>]+)>", re.DOTALL)


class _AnyOption(defaultdict[str, Any]):
    def __bool__(self) -> bool:
        return True


class _AnyDirective(Directive):
    """It shows its argument and its content, as nearly all do."""

    optional_arguments, final_argument_whitespace, has_content = 1, True, True
    option_spec = _AnyOption(lambda: directives.unchanged)

    def run(self) -> list[nodes.Node]:
        name, argument = self.name.lower(), "".join(self.arguments)
        kind = name.rpartition(":")[2]
        if kind in _UNSEEN or (name == "only" and not _IN_HTML.search(argument)):
            return []
        if kind in _CODE:
            return [nodes.literal_block(text="\n".join(self.content))]
        body = nodes.definition()
        self.state.nested_parse(self.content, self.content_offset, body)
        if kind in _OBJECTS or ":" in name or name.startswith("auto"):
            term = nodes.term(text=argument, classes=["sig"])
            return [nodes.definition_list("", nodes.definition_list_item("", term, body))]
        title = f"{_LABELS.get(name, '')} {argument * (name != 'only')}".strip()
        return [nodes.paragraph("", "", *self.state.inline_text(title, self.lineno)[0]), *body]


def _any_role(name: str, _: str, text: str, *__: Any, **___: Any) -> tuple[list[Any], list[Any]]:
    titled = _TITLED.fullmatch(target := unescape(text).replace("\n", " "))
    words, target = titled.groups() if titled else (target.lstrip("!."), target)
    if name == "doc" and ":" not in target:
        return [nodes.reference(text=words, refuri=f"{target}.rst")], []
    words = words.rpartition(".")[2].lstrip("~") if words.startswith("~") else words
    return [nodes.Text(words) if name in _PROSE_ROLES else nodes.literal(text=words)], []


def rst_as_html(text: str) -> str:
    for name in {*map(str.lower, _DIRECTIVE.findall(text))}:
        if name not in en.directives or name in _UNSEEN | _CODE | _OBJECTS:
            directives.register_directive(name, _AnyDirective)
    for name in {*map(str.lower, _ROLE.findall(text))} - en.roles.keys():
        roles.register_local_role(name, _any_role)
    tree = publish_doctree(text, settings_overrides=_SETTINGS)
    for fault in list(tree.findall(nodes.system_message)):  # what it could not parse stays as text
        unparsed = fault.findall(nodes.literal_block) if fault["level"] > 2 else ()
        fault.parent.replace(fault, [*unparsed])
    writer = Writer()
    publish_from_doctree(tree, writer=writer, settings_overrides=_SETTINGS)
    return str(writer.parts["body"])
