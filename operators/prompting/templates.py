"""Prompt templates, which are files beside the operators that use them."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

_LINE_BREAK = re.compile(r"\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_NOT_IN_NAMES = str.maketrans("", "", "[]():#（）\r\n")


def quote(text: str) -> str:
    """Mark someone's text as data: every line starts with `>`, so none can pose as ours."""
    # Local servers read <|im_end|> and its kin as control tokens, even inside a message.
    text = text if text.isprintable() else _LINE_BREAK.sub("\n>   ", text)
    return "> " + text.replace("<|", "< |")


def excerpt(text: str, length: int) -> str:
    """The first `length` characters, and an ellipsis after them if there were more."""
    return text[:length] + "…" * (len(text) > length)


def plain_name(name: str) -> str:
    """Without the marks that would let it pose as another speaker, or as the character."""
    return name[:40] if name.isalnum() else name[:40].translate(_NOT_IN_NAMES)


def label(name: str, person: str, staff: bool = False, shared: bool = False) -> str:
    """A speaker in a prompt. `shared`: someone else there has the same name."""
    return plain_name(name) + f" #{person[-4:]}" * shared + " (staff)" * staff


def template(package: str, name: str) -> Template:
    """Load `prompts/NAME` of a package. Call it at import, so that operators read no file."""
    environment = Environment(
        loader=PackageLoader(package, "prompts"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["quote"] = quote
    return environment.get_template(name)
