"""What was erased stays erased: even if it was in flight, and even where it was retold."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from quarkmind.model.provenance import Erase, Sources, Tombstone
from quarkmind.model.record import DAY, FOREVER
from quarkmind.model.table import Table
from quarkmind.model.words import content_words
from quarkmind.operators.stage import Operator, before, stage
from quarkmind.operators.tables.rules import Times

# A day outlasts anything in flight. People's tombstones are kept for good.
_MESSAGE_TOMBSTONE_LIFE = DAY
_PRUNE_EVERY = 256  # tombstones, since pruning reads them all


def author_tombstone(author: str) -> str:
    return f"author/{author}"


@dataclass(frozen=True)
class Tombstones:
    tombstones: Annotated[Table[Tombstone], Times(calendar=True)]

    def cover(self, sources: Sources) -> bool:
        return is_erased(self.tombstones, sources)


@stage()
def keep_tombstones(erased: Tombstones) -> Operator:
    """Note each erasure, so that later stages can reject what was drawn from its words."""
    tombstones = erased.tombstones

    def add(erase: Erase) -> None:
        if erase.broadcast:
            return
        if len(tombstones) % _PRUNE_EVERY + len(erase.messages) >= _PRUNE_EVERY:
            for name, tombstone in tombstones.items():
                if (
                    name.startswith("message/")
                    and tombstone.at < erase.at - _MESSAGE_TOMBSTONE_LIFE
                ):
                    del tombstones[name]
        for message in erase.messages:
            tombstones[f"message/{message}"] = Tombstone(at=erase.at)
        for author in erase.authors:
            earlier = tombstones.get(author_tombstone(author))
            until = (
                FOREVER if erase.for_good else max(erase.at, earlier.at if earlier else erase.at)
            )
            tombstones[author_tombstone(author)] = Tombstone(at=until)

    return before(Erase, add)


def is_erased(tombstones: Table[Tombstone], sources: Sources) -> bool:
    if not tombstones:
        return False
    for source in sources:
        forgotten = tombstones.get(author_tombstone(source.author))
        if (forgotten and source.at <= forgotten.at) or f"message/{source.message}" in tombstones:
            return True
    return False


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

    Sources pass on only a few steps, or every line would soon trace to everyone. So a fact that is
    repeated from reply to reply is followed by its words: each word that was first used by them,
    and was then repeated in a text that is erased with them.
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
