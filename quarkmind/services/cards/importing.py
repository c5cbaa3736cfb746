"""Turns a card into a character. Only its text is taken: a card sets no model, path or budget."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from quarkmind.model.character import Character
from quarkmind.model.errors import InputError, describe_invalid
from quarkmind.model.profile import Lorebook, Profile
from quarkmind.operators.chat.context.lore import constant_lore
from quarkmind.services.cards.lore import file_text, read_lorebook
from quarkmind.services.cards.macros import Macros, read_examples
from quarkmind.services.wizard.draft import to_character
from quarkmind.services.wizard.keywords import draft_from_traits
from quarkmind.streams.sources.cards.card import Card
from quarkmind.streams.sources.cards.reading import read_card
from quarkmind.streams.sources.files.character_file import LARGEST_FILE

_VOICE = "Stay in character. This is a chat, so keep it short, and never speak or act for others."
_SPARE = 10_000  # bytes of the file that are left for the owner's own settings
_MOST_NAMED = 12
_UNUSED = {
    "greetings. It joins talk that is under way, and opens no scene": (
        "first_mes", "char_greeting", "alternate_greetings", "group_only_greetings",
    ),
    "instructions to the model. Copy what you trust of them into voice": (
        "system_prompt", "post_history_instructions",
    ),
    "pictures and other assets": ("assets",),
    "catalogue details": (
        "tags", "character_version", "creator_notes_multilingual", "source", "creation_date",
        "modification_date",
    ),
}  # fmt: skip


class Imported(NamedTuple):
    character: Character
    text: str
    """Of its file."""
    version: int
    creator: str
    notes: str
    """The creator's, for the owner to read. They are never in a prompt."""
    left_out: list[str]


def import_card(path: Path) -> Imported:
    card, version, newer, has_module = read_card(path)
    counted: Counter[str] = Counter()
    try:
        character = _character(card, counted)
    except ValidationError as error:
        raise InputError(path, f"the card cannot be used: {describe_invalid(error)}") from None
    if len((text := file_text(character)).encode()) > LARGEST_FILE:
        raise InputError(path, f"the card's text is over a file's limit of {LARGEST_FILE:,} bytes")
    left_out = [
        *_unused(card),
        *(f"{what} ({n})" if n > 1 else what for what, n in (+counted).items()),
    ]
    left_out += ["whatever its specification, which is newer than 3.0, has added"] * newer
    left_out += ["module.risum: RisuAI's scripts, and any lore that only they hold"] * has_module
    left_out += _crowded_out(character.lorebook)
    return Imported(character, text, version, card.creator, card.creator_notes.strip(), left_out)


def _character(card: Card, left_out: Counter[str]) -> Character:
    name, nickname = _one_line(card.name), _one_line(card.nickname)
    plain = Character(name=name, aliases=(nickname,) if nickname not in ("", name) else ())
    macros = Macros(nickname or name, left_out)
    profile = Profile(**{f: macros.expand(getattr(card, f)) for f in Profile.model_fields})
    draft = draft_from_traits(_VOICE, [profile.description, profile.personality])
    speakers = (name, name.split()[0], *plain.aliases)
    character = to_character(name, draft).but(
        aliases=plain.aliases,
        profile=profile,
        examples=read_examples(macros.expand(card.mes_example), speakers, left_out),
    )
    room = LARGEST_FILE - _SPARE - len(file_text(character).encode())
    book = read_lorebook(card.character_book, macros, room, left_out)
    return character.but(lorebook=book if book.entries else Lorebook())


def _one_line(name: str) -> str:
    """A name is the one part of a card that a prompt has unquoted."""
    return " ".join(re.sub(r"[{}]", "", name).replace("<|", "< |").split())


def _unused(card: Card) -> Iterator[str]:
    given = {name: None for name, value in (card.model_extra or {}).items() if value}
    for what, fields in _UNUSED.items():
        if found := [field for field in fields if field in given]:
            yield f"{', '.join(found)}: {what}"
    known = {field for fields in _UNUSED.values() for field in fields}
    others = [name for name in given if name not in known]
    for name, value in card.extensions.items():
        # SillyTavern writes a depth_prompt into every card, mostly with no prompt in it.
        if value.get("prompt", value) if isinstance(value, dict) else value:
            others.append(f"extensions.{name}")
    if others:
        named = ", ".join(re.sub(r"[^\w./-]", "?", name[:40]) for name in others[:_MOST_NAMED])
        yield f"{named}{' and more' * (len(others) > _MOST_NAMED)}: other programs' settings"


def _crowded_out(book: Lorebook) -> Iterator[str]:
    shown = constant_lore(book)
    if missing := sum(entry.constant and entry.text not in shown for entry in book.entries):
        yield f"constant lore entries that are in the file but past lorebook.tokens ({missing})"
