"""An imported character, as the text of its file."""

from quarkmind.model.character import Character
from quarkmind.model.portrayal import LoreEntry
from quarkmind.operators.prompting import template
from quarkmind.services.wizard.draft import to_toml, toml_value

_SECTIONS = template(__package__, "sections.toml.j2")
_ENTRY = template(__package__, "entry.toml.j2")


def file_text(character: Character) -> str:
    sections = _SECTIONS.render(c=character, toml=toml_value)
    return "".join(
        [to_toml(character).rstrip(), "\n", sections, *map(_entry, character.lorebook.entries)]
    )


def entry_size(entry: LoreEntry) -> int:
    return len(_entry(entry).encode())


def _entry(entry: LoreEntry) -> str:
    return _ENTRY.render(fields=entry.model_dump(exclude_defaults=True), toml=toml_value)
