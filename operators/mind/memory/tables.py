"""What a character remembers. A memory belongs to one character in one server."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, ClassVar, Literal, NamedTuple

from quarkmind.model.chat.audience import Showable
from quarkmind.model.provenance import Source, Sources
from quarkmind.model.record import DAY, Record
from quarkmind.model.search import Index, IndexEntry, Searchable, SearchTable
from quarkmind.model.struct_row import StructRow
from quarkmind.model.table import Table
from quarkmind.model.wording import plural, spell_day
from quarkmind.model.words import terms
from quarkmind.operators.tables.rules import About, InPlace, Times, Words

UNSCORED = 0.5
INSIGHT = "insight"
"""Stands for the channel in an insight's index entry, since it has no neighbours."""
TAUGHT = "taught"
"""The channel of a fact that a moderator taught, which was said in none."""


class Memory(Searchable):
    bulky: ClassVar[bool] = True

    kind: Literal["episode", "observation", "insight"]
    at: int
    scope: str
    """Where its words come from. A thought's own place is first."""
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
    def origin(self) -> Source | Sources:
        """The message that it is a copy of, or all that it was made from."""
        return self.sources[0] if self.kind == "episode" else self.sources

    @property
    def places(self) -> set[str]:
        return {self.channel, *self.scope.replace("/", " ").split()} - {TAUGHT}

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
def _day_terms(day: int) -> list[str]:
    return terms(spell_day(day))


def scopes_retold(text: str, thoughts: Iterable[Memory], first_hand: Iterable[str]) -> list[str]:
    """The scopes of the earlier thoughts that a new one takes a word from.

    If all that were in its prompt counted, every thought would soon come from every channel.
    """
    own = set(terms(text)) - set(terms(" ".join(first_hand)))
    return [thought.scope for thought in thoughts if not own.isdisjoint(terms(thought.text))]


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
    """The number and importance of scored memories not yet reflected on, by channel."""
    unclassified: tuple[int, ...] = ()
    jobs: int = 0
    taught: tuple[int, ...] = ()
    """The numbers of its taught facts. Some may since have been erased."""
    posts: tuple[Post, ...] = ()
    """Its latest, which may still meet a response."""
    insights: tuple[tuple[int, str], ...] = ()
    """The number of each of its latest insights, and its term if it has one."""


def _as_called(memory: Memory) -> str:
    if memory.kind == "episode":
        return "remembered message"
    return f"{memory.kind} drawn partly from your words"


@dataclass(frozen=True)
class Memories:
    """What a server's characters remember."""

    memories: Annotated[  # by character/number
        SearchTable[Memory],
        Words(of=lambda memory: memory.origin, text="text", called=_as_called),
        InPlace(of=lambda memory: memory.places, inside_text=True),
        Times(calendar=True),
    ]
    memory_progress: Annotated[  # by character
        Table[MemoryProgress], InPlace(within="posts", of=lambda post: post.channel)
    ]
    relationships: Annotated[  # by character/person
        Table[Relationship],
        About(
            called=lambda one: (
                f"your {plural(one.messages, 'message')} to it, on {plural(one.days, 'day')}"
            )
        ),
        Times(calendar=True),
    ]
    people: Annotated[  # by id
        Table[Person],
        About(called=lambda one: f"names: {', '.join(one.names)}"),
        Times(past=("named_at",)),
    ]

    def get(self, character: str, number: int) -> Memory | None:
        return self.memories.get(f"{character}/{number}")

    def put(self, character: str, number: int, memory: Memory) -> None:
        self.memories[f"{character}/{number}"] = memory

    def index(self, character: str) -> Index:
        return self.memories.index(character)

    def scopes(self, character: str, showable: Showable) -> set[str]:
        """Those of its memories' scopes that may be shown."""
        return set(showable.among(self.index(character).scopes))
