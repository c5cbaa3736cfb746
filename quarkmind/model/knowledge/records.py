"""What a character answers from, and how it is asked for.

A library is one character's documents. All its servers share it, so it has a key of its own.
"""

from array import array
from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field

from quarkmind.model.character import Budget, CharacterCore
from quarkmind.model.chat.audience import Showable
from quarkmind.model.chat.decisions import Searched
from quarkmind.model.knowledge.splitting import FENCED
from quarkmind.model.llm import replies_in
from quarkmind.model.provenance import Sources
from quarkmind.model.record import Event, Record
from quarkmind.model.search import IndexEntry, Searchable
from quarkmind.model.topic import Topic, is_live, replayed_key
from quarkmind.model.words import terms

HOSTED = "litellm:"
"""Starts the name of an embedding model that a provider runs."""

EVERYWHERE = ""
"""The scope of a file. That of a post is made by `post_scope`."""
POSTS = "//"
"""Starts the name of a document that is a post, and of no file."""
LONGEST_GAP = 300  # characters of its question


def pack_vector(vector: Sequence[float]) -> str:
    scale = 127 / (max(map(abs, vector), default=0) or 1)
    return b64encode(array("b", [round(value * scale) for value in vector])).decode()


def pack_vectors(vectors: Iterable[Sequence[float]]) -> str:
    return " ".join(map(pack_vector, vectors))


def unpack_vector(packed: str) -> bytes:
    return b64decode(packed)


def library_of(character: str, server: str) -> str:
    """A rehearsal has a library of its own, so it never replaces a live character's."""
    return character if is_live(server) else replayed_key(character)


def post_scope(server: str, place: str) -> str:
    """A library serves many servers, whose channels may have the same ids."""
    return f"{server}/{place}"


def library_scopes(server: str, showable: Showable) -> tuple[str, ...]:
    return (EVERYWHERE, *(post_scope(server, place) for place in showable.places))


class Passage(Searchable):
    worded = ("text", "heading", "question")
    bulky: ClassVar[bool] = True

    origin: str
    """A file's path, or the place of a post."""
    heading: str = ""
    link: str = ""
    text: str
    question: str = ""
    """What a saved answer was given to. It is a member's words, so it is never quoted."""
    scope: str = EVERYWHERE
    vector: str = ""
    sources: Sources = ()

    @property
    def title(self) -> str:
        return f"{self.heading} ({self.origin})" if self.heading else self.origin

    @property
    def place(self) -> str:
        """Its scope within its server."""
        return self.scope.partition("/")[2]

    @property
    def with_heading(self) -> str:
        """What its vector is made from."""
        return f"{self.heading}{self.question and ' '}{self.question}\n{self.text}"

    def index_entry(self) -> tuple[list[str], IndexEntry]:
        name = self.origin.rpartition("/")[2].rpartition(".")[0]  # of a file, without its suffix
        page = self.sources[0].message if self.sources else self.origin
        own_heading, parts = self.heading.rpartition("›")[2], FENCED.split(self.text)
        found = terms(" ".join((name, self.heading, own_heading, self.question, *parts[::2])))
        # An example repeats its names, and is no more about them for that.
        return [*found, *dict.fromkeys(terms(" ".join(parts[1::2])))], IndexEntry(self.scope, page)

    def embedding(self) -> bytes:
        return unpack_vector(self.vector)


class Edition(Record):
    """Which state of a file a document holds."""

    digest: str
    parts: int = 1
    """A long file is several documents, so that each fits in a record."""


class Publish(Event):
    """Puts a document in the place of the one of its name. With no passages, withdraws it."""

    type: Literal["publish"] = "publish"
    library: str
    document: str
    edition: Edition | None = None
    """None for a post."""
    passages: tuple[Passage, ...] = ()


class Catalogue(Event):
    """All the files that stand now. The library drops any other."""

    type: Literal["catalogue"] = "catalogue"
    library: str
    documents: tuple[str, ...]
    """The `short_name` of each."""
    out_of_reach: tuple[str, ...] = ()
    """The folders and files that cannot be looked at now. Their documents stay."""


def short_name(document: str) -> str:
    """So that ten thousand fit in a record."""
    return blake2b(document.encode(), digest_size=8).hexdigest()


def is_under(document: str, roots: Iterable[str]) -> bool:
    return any(f"{document}/".startswith(f"{root}/") for root in roots)


class Rescope(Event):
    """Gives a document's passages another scope."""

    type: Literal["rescope"] = "rescope"
    library: str
    document: str
    scope: str


class EmbedWith(Event):
    """Chooses a library's embedding model, or none."""

    type: Literal["embed_with"] = "embed_with"
    library: str
    model: str | None = None
    account: str = ""
    budget: Budget = Budget()

    @classmethod
    def of(cls, persona: CharacterCore, library: str) -> Self:
        payer = {"account": persona.key, "budget": persona.budget}
        return cls(at=0, library=library, model=persona.embeddings).but(**payer)


class Search(Record):
    worded = ("text", "vector")
    text: str
    vector: str = ""


class Query(Record):
    worded = ("question", "earlier", "vectors", "searches")
    question: str
    earlier: tuple[str, ...] = ()
    """The turns before it, oldest first."""
    vectors: tuple[str, ...] = ()
    """Those of the question, then of the turns before it, latest first."""
    searches: tuple[Search, ...] = ()
    """What a model would search for."""
    is_small_talk: bool = False
    """Whether a model has said that there is nothing to search for."""
    scopes: tuple[str, ...] | None = None
    """None, which is for the owner alone, finds private posts too."""


class Lookup(Event):
    worded = ("query",)
    type: Literal["lookup"] = "lookup"
    library: str
    server: str
    decision: str
    query: Query
    titles_only: bool = False
    """It asks only what the files are called, so that a model can search in their words."""
    sources: Sources = ()


class Match(Record):
    number: int
    score: float
    passage: Passage


class Found(Event):
    """The one answer to a lookup."""

    server: str
    decision: str
    matches: tuple[Match, ...] = ()
    """Best first."""
    coverage: float = 0
    """How much of the question the best of them holds. From 1, they count as covering it."""
    titles: tuple[str, ...] = ()
    is_empty: bool = False
    """Both are for a lookup of titles. An empty library is not worth a model's searches."""


class Gap(Event):
    """A question that its knowledge did not answer."""

    worded = ("question", "searched")
    bulky: ClassVar[bool] = True

    character: str
    channel: str
    question: str
    reason: str
    sources: Sources
    scope: str = ""
    """By default, its channel alone."""
    searched: tuple[Searched, ...] = ()
    """One at most. It is erased apart from the question, as it may hold others' words."""
    disliked: bool = False
    """Whether it did answer, and got a 👎."""

    @property
    def searches(self) -> list[str]:
        return [text for one in self.searched for text in one.searches]


KnowledgeEvent = Annotated[
    Publish | Catalogue | Rescope | EmbedWith | Lookup, Field(discriminator="type")
]

# Documents and lookups share a topic, so that a lookup sees all that was published before it.
KNOWLEDGE_INPUT = Topic("knowledge.input", KnowledgeEvent, keyed_by="library")
FOUND = Topic("knowledge.found", Found, keyed_by="server")
GAPS = Topic("mind.gaps", Gap)


KNOWLEDGE_REPLIES = replies_in("knowledge.replies")
