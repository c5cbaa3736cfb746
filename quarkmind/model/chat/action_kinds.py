"""The kinds of action that a character can take. Prompts, checks and restraint all read this."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Annotated, NamedTuple

from pydantic import AfterValidator

WAIT = "wait"
"""What the mind chooses when it does nothing."""

_LONGEST_EMOJI = 16
_CUSTOM_EMOJI = re.compile(r"<a?:\w{2,32}:\d{1,20}>|:\w{2,32}:", re.ASCII)


class Kind(NamedTuple):
    targeted: bool
    """Whether it is done to a message."""
    posts: bool
    """Whether it puts a message into the channel."""
    text: str
    """What its text is, as the prompt says it."""
    verb: str
    """How a transcript says it, with `{}` for the target's author."""
    accepts: Callable[[str], bool] = bool


def _is_emoji(text: str) -> bool:
    if _CUSTOM_EMOJI.fullmatch(text):
        return True
    kinds = [unicodedata.category(letter) for letter in text]
    # Cn: an emoji newer than this Python's tables. Me: the frame of a keycap.
    pictured = any(kind in ("So", "Me", "Cn") for kind in kinds)
    return pictured and len(text) <= _LONGEST_EMOJI and not any(kind[0] in "LZ" for kind in kinds)


ACTION_KINDS: Mapping[str, Kind] = {
    "reply": Kind(targeted=True, posts=True, text="your message", verb=" to {}"),
    "send": Kind(targeted=False, posts=True, text="your message", verb=""),
    "react": Kind(True, False, "one emoji to react with", " reacts to {}", accepts=_is_emoji),
}


def _known(name: str) -> str:
    if name not in ACTION_KINDS:
        raise ValueError(f"must be one of {', '.join(ACTION_KINDS)}")
    return name


ActionKind = Annotated[str, AfterValidator(_known)]
ActionOrWait = Annotated[str, AfterValidator(lambda name: name if name == WAIT else _known(name))]
