"""A card's example dialogue, as exchanges."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from quarkmind.model.portrayal import LONGEST_EXAMPLES, MOST_EXAMPLES, Example
from quarkmind.services.cards.macros import USER

_START = re.compile(r"<start>|END_OF_DIALOG", re.IGNORECASE)
_USERS = (USER, "you", "user")


def read_examples(text: str, names: Sequence[str], left_out: Counter[str]) -> tuple[Example, ...]:
    """As many whole exchanges as fit. `names` are those under which the character speaks."""
    kept: list[Example] = []
    room = LONGEST_EXAMPLES
    for user, reply in _exchanges(text, names):
        if not reply:
            left_out["example lines that the character does not answer"] += 1
        elif len(kept) == MOST_EXAMPLES or len(user) + len(reply) > room:
            left_out[f"examples past {MOST_EXAMPLES}, or {LONGEST_EXAMPLES:,} characters"] += 1
        else:
            kept.append(Example(user=user, reply=reply))
            room -= kept[-1].length
    return tuple(kept)


def _exchanges(text: str, names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """A turn runs to the next speaker's label. Text before any label is the character's."""
    own = {name.casefold() for name in names}
    speakers = "|".join(map(re.escape, (*names, *_USERS)))
    label = re.compile(rf"^[ \t]*({speakers})[ \t]*[:：]", re.IGNORECASE | re.MULTILINE)
    for conversation in _START.split(text):
        parts = [names[0], *label.split(conversation)]
        said: list[str] = []
        for speaker, turn in zip(parts[::2], map(str.strip, parts[1::2]), strict=True):
            if turn and speaker.casefold() in own:
                yield "\n".join(said), turn
                said = []
            elif turn:
                said.append(turn)
        if said:
            yield "\n".join(said), ""
