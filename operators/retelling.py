"""Finds where a character has retold an erased person's words, beyond what its sources trace.

Sources pass on only a few steps, or every line would soon trace to everyone. So a fact that is
repeated from reply to reply is followed by its words.
"""

from collections.abc import Iterable
from typing import NamedTuple

from quarkmind.model.words import content_words


class Text(NamedTuple):
    name: str
    at: int
    text: str
    own: bool
    """Whether the character wrote it."""
    erased: bool
    """Whether its sources already erase it."""


def retellings(texts: Iterable[Text]) -> list[str]:
    """The names of the character's other texts that carry on a word of the erased people's.

    Such a word was first used by them, and was then repeated in a text that is erased with them.
    """
    theirs, others, repeated, found = set[str](), set[str](), set[str](), []
    for one in sorted(texts, key=lambda one: (one.at, one.own)):
        words = set(content_words(one.text))
        if one.erased and one.own:
            repeated |= words & theirs
        elif one.erased:
            theirs |= words - others
        elif one.own and not words.isdisjoint(repeated):
            found.append(one.name)
        else:
            others |= words
    return found
