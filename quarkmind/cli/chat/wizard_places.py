"""The wizard's last questions: where a character talks, what it knows, and where it helps."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from quarkmind.cli.chat.passages import report_skipped
from quarkmind.cli.common.screen import notify
from quarkmind.model.character import Character, is_address
from quarkmind.model.errors import InputError, describe_invalid
from quarkmind.services.knowledge.checking import check_sources
from quarkmind.services.wizard.limits import with_limits

_QUESTIONS = {
    "channels": "Which channels may it use? (#general, #games; Enter for all)",
    "knowledge": "What should it answer from? Give files, folders, sites or read-only channels."
    " (docs, faq.md, #rules; Enter for none)",
    "help_in": "Where should it take up questions that nobody answers? (#help; Enter for nowhere)",
    "learn_from": "Where should it learn from what people say? (#help; Enter for nowhere)",
}
_NOTHING = ("", "no", "n", "none", "nothing", "nowhere", "all")
NO_SOURCE = "a help desk needs something to answer from"


def ask_about_places(character: Character, out: Path) -> Character:
    """Skips what the description has settled. Every answer is optional, so the input may end."""
    for field in _QUESTIONS:
        character = _ask(field, character, out)
        if field == "help_in" and lacks_sources(character):
            notify(f"{NO_SOURCE.capitalize()}.", "red")
            if lacks_sources(character := _ask("knowledge", character, out)):
                notify(
                    "So it has no help desk. Add knowledge and help_in to its file later.", "red"
                )
                character = character.but(help_in=(), help_role=None)
    return character


def lacks_sources(character: Character) -> bool:
    return bool(character.help_in) and not (character.knowledge or character.knowledge_channels)


def with_knowledge(character: Character, items: Sequence[str], out: Path) -> Character:
    """Raises `InputError` unless they can be read.

    Paths are typed from the working folder, and written relative to the character file.
    """
    channels = [name for item in items if item.startswith("#") for name in _names(item)]
    given = [os.path.expanduser(item) for item in items if not item.startswith("#")]  # noqa: PTH111
    for item in given:
        if not (is_address(item) or os.path.exists(item)):  # noqa: PTH110 (it never raises)
            raise InputError(item, "no such file or folder. Part several with commas")
    try:
        trial = Character(name=character.name, knowledge=tuple(given))
        if given and not check_sources(trial, out, report_skipped):
            raise InputError(", ".join(given), "it has no page that can be read")
        written = [
            one if is_address(one) or Path(one).is_absolute() else os.path.relpath(one, out.parent)
            for one in given
        ]
        return _with_more(character, {"knowledge": written, "knowledge_channels": channels})
    except ValidationError as error:
        raise InputError("--knowledge", describe_invalid(error, skip=1)) from None


def _ask(field: str, character: Character, out: Path) -> Character:
    while not getattr(character, field):
        notify(_QUESTIONS[field], "bold")
        answer = sys.stdin.readline().strip()
        if answer.lower() in _NOTHING:
            break
        try:
            if field != "knowledge":
                return _with_more(character, {field: _names(answer)})
            items = (part.strip(" '\"") for part in re.split(r",|\s(?=#)", answer))
            return with_knowledge(character, [*filter(None, items)], out)
        except ValidationError as error:
            notify(describe_invalid(error), "red")
        except InputError as error:
            notify(str(error), "red")
    return character


def _with_more(character: Character, fields: dict[str, list[str]]) -> Character:
    return with_limits(character, {f: [*getattr(character, f), *new] for f, new in fields.items()})


def _names(answer: str) -> list[str]:
    """If some words have a #, the others are only the sentence around them."""
    return re.findall(r"#([^\s,;#.]+)", answer) or [
        name for name in re.split(r"[\s,;]+", answer) if name not in ("", "and", "only", "in")
    ]
