"""The settings at the top of a Markdown file, in YAML or TOML."""

import re

_BLOCK = re.compile(
    r"\A\s*(---|\+\+\+) *\n(?:(?:#[^\n]*)?\n)*+([\"']?\w[\w \"'-]*[:=].*?\n)"
    r"(?:\1|\.\.\.) *(?:\n|\Z)",
    re.DOTALL,
)
_FIELD = re.compile(r"^(title|slug|id) ?[:=](.+)", re.MULTILINE)


def split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """Its `title`, `slug` and `id`, and the rest of the text."""
    if not (block := _BLOCK.match(text)):
        return {}, text
    fields = {name: _plain(value.strip()) for name, value in _FIELD.findall(block[2])}
    return fields, text[block.end() :]


def _plain(value: str) -> str:
    quoted = re.match(r"""(["'])(.*)\1""", value)
    return quoted[2] if quoted else value.partition(" #")[0].strip()
