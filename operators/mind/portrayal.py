"""Adds a character's profile, examples, lore and channel manner to a decision's prompt."""

import re
from functools import partial

from quarkmind.model.chat.decisions import Observation
from quarkmind.operators.prompting.templates import plain_name, template

_STABLE = template(__package__, "portrayal.j2")
_PASSING = template(__package__, "portrayal_now.j2")
_PLACEHOLDER = re.compile(r"\{\{(char|user)\}\}", re.IGNORECASE)
_ANYONE = "the user"


def with_portrayal(seen: Observation, system: str, user: str) -> tuple[str, str]:
    """Both parts of the prompt. The first gains only what is the same on every call."""
    if seen.portrayal is None:
        return system, user
    name, asker = seen.persona.name, plain_name(next(reversed(seen.people.values()), ""))
    fill = partial(_fill, character=name, user=_ANYONE)
    stable = _STABLE.render(p=seen.portrayal, name=name, fill=fill)
    # A person chooses their own name, so it goes only into quoted text.
    lore = [fill(text, user=asker or _ANYONE) for text in seen.portrayal.triggered_lore]
    passing = _PASSING.render(lore=lore, manner=seen.portrayal.manner, fill=fill)
    return f"{system}\n{stable}".rstrip(), passing + user


def _fill(text: str, character: str, user: str) -> str:
    return _PLACEHOLDER.sub(lambda found: character if found[1].lower() == "char" else user, text)
