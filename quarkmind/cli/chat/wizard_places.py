"""The wizard's last questions: where a character talks, what it knows, and where it helps."""

import os
import re
import sys
from pathlib import Path

from pydantic import ValidationError

from quarkmind.cli.common.screen import notify
from quarkmind.model.character import Character
from quarkmind.model.errors import InputError, describe_invalid
from quarkmind.services.wizard.limits import with_limits

_QUESTIONS = {
    "channels": "Which channels may it use? (#general, #games; Enter for all)",
    "knowledge": "What should it answer from? Give files, folders or read-only channels."
    " (docs, faq.md, #rules; Enter for none)",
    "help_in": "Where should it take up questions that nobody answers? (#help; Enter for nowhere)",
    "learn_from": "Where should it learn from what people say? (#help; Enter for nowhere)",
}
_NOTHING = ("", "no", "n", "none", "nothing", "nowhere", "all")


def ask_about_places(character: Character, out: Path) -> Character:
    """Skips what the description has settled. Every answer is optional, so the input may end."""
    for field, question in _QUESTIONS.items():
        while not getattr(character, field):
            notify(question, "bold")
            answer = sys.stdin.readline().encode(errors="replace").decode().strip()
            if answer.lower() in _NOTHING:
                break
            try:
                fields = (
                    _knowledge(answer, out) if field == "knowledge" else {field: _names(answer)}
                )
                had = {f: [*getattr(character, f), *names] for f, names in fields.items()}
                character = with_limits(character, had)
                break
            except ValidationError as error:
                notify(describe_invalid(error), "red")
            except InputError as error:
                notify(str(error), "red")
    return character


def _names(answer: str) -> list[str]:
    """If some words have a #, the others are only the sentence around them."""
    return re.findall(r"#([^\s,;#.]+)", answer) or [
        name for name in re.split(r"[\s,;]+", answer) if name not in ("", "and", "only", "in")
    ]


def _knowledge(answer: str, out: Path) -> dict[str, list[str]]:
    """Paths are typed from the working folder, and written relative to the character file."""
    paths, channels = [], []
    for item in filter(None, (part.strip(" '\"") for part in re.split(r",|\s(?=#)", answer))):
        path = os.path.expanduser(item)  # noqa: PTH111
        if item.startswith("#"):
            channels += _names(item)
        elif not os.path.exists(path):  # noqa: PTH110 (it takes any text without raising)
            raise InputError(item, "no such file or folder. Part several with commas")
        else:
            paths.append(path if Path(path).is_absolute() else os.path.relpath(path, out.parent))
    return {"knowledge": paths, "knowledge_channels": channels}
