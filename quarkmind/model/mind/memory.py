"""What a character remembers. A memory belongs to one character in one server."""

from datetime import UTC, datetime
from functools import lru_cache
from typing import ClassVar, Literal

from quarkmind.model.provenance import Sources
from quarkmind.model.record import DAY, Record
from quarkmind.model.search import IndexEntry, Searchable
from quarkmind.model.words import content_words

PUBLIC = ""
"""The scope of what may be recalled anywhere. A private channel's scope is its id."""
UNSCORED = 0.5
INSIGHT = "insight"
"""Stands for the channel on an insight's card, since it has no neighbours."""

_MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip


class Memory(Searchable):
    bulky: ClassVar[bool] = True

    kind: Literal["episode", "observation", "insight"]
    at: int
    scope: str
    channel: str
    speaker: str = ""
    """The name of whoever said it. Empty for the character's own thoughts."""
    own: bool = False
    text: str
    importance: float | None = None
    heuristic: bool = False
    """Whether a rule, not a model, scored or wrote it."""
    sources: Sources
    drawn_from: Sources = ()
    """What the character had before it when it wrote this. It is erased with any of them."""

    @property
    def weight(self) -> float:
        return UNSCORED if self.importance is None else self.importance

    def index_entry(self) -> tuple[str, IndexEntry]:
        words = content_words(self.text)
        channel = INSIGHT if self.kind == "insight" else self.channel
        asks = "?" in self.text
        card = IndexEntry(
            self.scope, channel, self.at, self.speaker.casefold(), len(words), self.weight, asks
        )
        return f"{' '.join(words)} {spell_day(self.at // DAY).lower()}", card


@lru_cache(maxsize=1024)
def spell_day(day: int) -> str:
    """In English whatever the locale, as prompts are."""
    date = datetime.fromtimestamp(day * DAY / 1000, UTC)
    return f"{date.day} {_MONTHS[date.month - 1]} {date.year}"


class Relationship(Record):
    """A character's own history with a person. It holds nothing inferred about them."""

    bulky: ClassVar[bool] = True

    first_at: int
    last_at: int
    messages: int = 0
    days: int = 1
    moments: tuple[tuple[float, int], ...] = ()
    """The importance and the number of the memories with them that matter most."""


class MemoryProgress(Record):
    """A character's memories in one server, and which of them await background work."""

    next: int = 0
    count: int = 0
    scored_to: int = 0
    """Memories before this number have been offered for scoring."""
    unreflected: dict[str, tuple[tuple[int, float], ...]] = {}
    """The number and importance of scored memories not yet reflected on, by scope."""
    unclassified: tuple[int, ...] = ()
    jobs: int = 0
