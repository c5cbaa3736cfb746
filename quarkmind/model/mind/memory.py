"""What a character remembers. A memory belongs to one character in one server."""

from datetime import UTC, datetime
from functools import lru_cache
from typing import ClassVar, Literal, NamedTuple

from quarkmind.model.provenance import Sources
from quarkmind.model.record import DAY, Record
from quarkmind.model.search import IndexEntry, Searchable
from quarkmind.model.struct_row import StructRow
from quarkmind.model.terms import terms

PUBLIC = ""
"""The scope of what may be recalled anywhere. A private channel's scope is its id."""
UNSCORED = 0.5
INSIGHT = "insight"
"""Stands for the channel in an insight's index entry, since it has no neighbours."""
TAUGHT = "taught"
"""The channel of a fact that a moderator taught, which was said in none."""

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
    staff: bool = False
    """Whether its speaker was one of the server's staff."""
    replies: int = 0
    reactions: tuple[str, ...] = ()
    """What one of its own posts met."""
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

    @property
    def author(self) -> str:
        """The id of whoever said it. Empty for the character's own thoughts."""
        return self.sources[0].author if self.kind == "episode" else ""

    @property
    def tells(self) -> bool:
        """Whether it may hold a fact: its own lines and people's questions add none."""
        return self.kind != "insight" and not self.own and not self.text.endswith(("?", "？"))

    def index_entry(self) -> tuple[list[str], IndexEntry]:
        found = terms(self.text)
        entry = IndexEntry(
            scope=self.scope,
            channel=INSIGHT if self.kind == "insight" else self.channel,
            at=self.at,
            message=self.sources[0].message if self.kind == "episode" else "",
            author=self.author,
            speaker=self.speaker,
            length=len(found),
            importance=self.weight,
            asks="?" in self.text or "？" in self.text,
            tells=self.tells,
        )
        return found + _day_terms(self.at // DAY), entry


@lru_cache(maxsize=1024)
def spell_day(day: int) -> str:
    """In English whatever the locale, as prompts are."""
    date = datetime.fromtimestamp(day * DAY / 1000, UTC)
    return f"{date.day} {_MONTHS[date.month - 1]} {date.year}"


@lru_cache(maxsize=1024)
def _day_terms(day: int) -> list[str]:
    return terms(spell_day(day))


class Relationship(StructRow, frozen=True, kw_only=True, omit_defaults=True):
    """A character's own history with a person. It holds nothing inferred about them."""

    bulky: ClassVar[bool] = True

    first_at: int
    last_at: int
    messages: int = 0
    days: int = 1
    moments: tuple[tuple[float, int], ...] = ()
    """The importance and the number of the memories with them that matter most."""


class Person(StructRow, frozen=True, kw_only=True):
    """What someone is called in a server. They are known by id, so a rename changes only this."""

    bulky: ClassVar[bool] = True

    names: tuple[str, ...]
    """The present one last."""
    named_at: int


class Post(NamedTuple):
    message: str
    number: int
    """That of its memory."""
    channel: str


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
    taught: tuple[int, ...] = ()
    """The numbers of its taught facts. Some may since have been erased."""
    posts: tuple[Post, ...] = ()
    """Its latest, which may still meet a response."""
    insights: tuple[tuple[int, str], ...] = ()
    """The number of each of its latest insights, and its term if it has one."""
