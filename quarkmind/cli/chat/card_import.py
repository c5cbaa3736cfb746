"""`character import`: writes the file, and says what was taken and what was not."""

import json
from pathlib import Path
from textwrap import shorten

from quarkmind.cli.chat.wizard import write_character
from quarkmind.cli.common.screen import Screen
from quarkmind.model.errors import InputError
from quarkmind.services.cards.importing import Imported, import_card

_LONGEST_NOTES = 600


def run_import(card: Path, out: Path, force: bool, as_json: bool) -> None:
    imported = import_card(card)
    if out.exists() and out.samefile(card):
        raise InputError(out, "that is the card itself. Give another file")
    if out.exists() and not force:
        raise InputError(out, "the file exists. Give --force to overwrite it")
    write_character(out, imported.text, force)
    if as_json:
        character = imported.character.model_dump(mode="json")
        about = {"version": imported.version, "creator": imported.creator, "notes": imported.notes}
        told = {"file": str(out), "character": character, "card": about}
        print(json.dumps(told | {"left_out": imported.left_out}))
    else:
        _report(imported, out)


def _report(imported: Imported, out: Path) -> None:
    character, screen = imported.character, Screen()
    entries = character.lorebook.entries
    taken = [name for name, text in character.profile if text]
    taken += [f"examples ({len(character.examples)})"] * bool(character.examples)
    constant = sum(entry.constant for entry in entries)
    taken += [f"lore entries ({len(entries)}, {constant} constant)"] * bool(entries)
    by = f", by {shorten(imported.creator, 80)}" if imported.creator.strip() else ""
    screen.heading(character.name, f"Character Card V{imported.version}{by}")
    for label, lines in (
        ("Its notes", [shorten(imported.notes, _LONGEST_NOTES)] * bool(imported.notes)),
        ("Taken", [", ".join(taken) or "only its name"]),
        ("Left out", imported.left_out or ["nothing"]),
    ):
        for number, text in enumerate(lines):
            screen.line((f"  {'' if number else label:<11}", "dim"), text)
    screen.line()
    screen.line(f"Wrote {out}. Read it, then try it: quarkmind chat talk --character {out}")
    screen.flush()
