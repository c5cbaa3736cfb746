"""The settings at the top of a Markdown file, in YAML or TOML."""

import re

_BLOCK = re.compile(
    r"\A\s*(---|\+\+\+) *\n(?:(?:#[^\n]*)?\n)*+([\"']?\w[\w \"'-]*[:=].*?\n)"
    r"(?:\1|\.\.\.) *(?:\n|\Z)",
    re.DOTALL,
)
_FIELD = re.compile(r"^(title|slug) ?[:=](.+)", re.MULTILINE)


def split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """Its `title` and `slug`, and the rest of the text."""
    if not (block := _BLOCK.match(text)):
        return {}, text
    fields = {name: value.strip().strip("\"'") for name, value in _FIELD.findall(block[2])}
    return fields, text[block.end() :]
