"""Whose words a row or record holds, and the records that erase or change rows in every table."""

from collections.abc import Iterable
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, GetCoreSchemaHandler, GetPydanticSchema
from pydantic_core import core_schema

from quarkmind.model.record import LONGEST_MESSAGE, Event, Id, Record


class Source(NamedTuple):
    message: str
    author: str
    at: int


def _as_it_is(kind: type, handler: GetCoreSchemaHandler) -> core_schema.CoreSchema:
    """A prompt's hundreds of sources pass through five records, and each would copy them all."""
    parsed = handler(kind)
    given = core_schema.union_schema(
        [core_schema.is_instance_schema(kind), parsed],
        mode="left_to_right",
        custom_error_type="source",
        custom_error_message="Input should be a message, an author and a time",
    )
    return core_schema.json_or_python_schema(parsed, given)


Sources = tuple[Annotated[Source, GetPydanticSchema(_as_it_is)], ...]

NEAREST = 3
"""How many of a reply's sources pass to what is drawn from that reply in turn.

Those it answered come first. If all passed on, every line would soon trace to everyone.
"""


def sources_in(part: object) -> Sources:
    """Those of a message, or of a text that was made from some. Anything else has none."""
    found = getattr(part, "source", None) or getattr(part, "sources", None)
    given = found if type(found) is tuple else (found,)
    return tuple(one for one in given if isinstance(one, Source))


def one_for_each_author(sources: Iterable[Source], whole: int = 0) -> Sources:
    """Enough to erase by person, and by message for the first `whole` of them."""
    kept: dict[object, Source] = {}
    for place, source in enumerate(sources):
        kept.setdefault(source if place < whole else source.author, source)
    return tuple(dict.fromkeys(kept.values()))


class Erase(Event):
    """Remove these messages, and all that these people have said so far, with what came of it."""

    type: Literal["erase"] = "erase"
    messages: tuple[str, ...] = ()
    authors: tuple[str, ...] = ()
    for_good: bool = False
    """Also ignore whatever those people say from now on."""
    channels: tuple[str, ...] = ()
    """Deleted channels. All that was said in them and in their threads goes."""
    broadcast: bool = False
    """It went to every server, so it leaves tombstones only where it finds a trace of them."""

    def covers(self, sources: Sources) -> bool:
        return any(s.message in self.messages or s.author in self.authors for s in sources)


class AlsoErased(Event):
    """More messages that an erasure reached, such as a deleted channel's and the posts about it."""

    type: Literal["also-erased"] = "also-erased"
    messages: tuple[str, ...]


class Outdated(Event):
    """Pins or posts that no longer stand as they were read. Their source did not say why."""

    type: Literal["outdated"] = "outdated"
    messages: tuple[str, ...]


class Expired(Event):
    """All that is stored under this key goes: a server that was left, or an idle DM."""

    type: Literal["expired"] = "expired"


class Tombstone(Record):
    """Rejects records drawn from erased words that were still in flight."""

    at: int


class Edit(Event):
    worded = ("text", "images")
    type: Literal["edit"] = "edit"
    id: Id
    channel: Id
    author: Id
    text: str = Field(max_length=LONGEST_MESSAGE)
    images: tuple[str, ...] | None = None
    """The URLs of the images that it still has, if the source knows."""
    adds_only: bool = False
    """Whether the source knows that nothing was taken out, as when a link gets its preview."""


class Rewind(Event):
    """The key's stored clock is ahead, and goes back to `at`."""

    type: Literal["rewind"] = "rewind"
    by: int
