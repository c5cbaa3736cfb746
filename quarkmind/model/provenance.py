"""Whose words a row or record holds, so that they can be erased wherever they went."""

from typing import Literal, NamedTuple

from quarkmind.model.record import Event, Record


class Source(NamedTuple):
    message: str
    author: str
    at: int


Sources = tuple[Source, ...]


class Erase(Event):
    """Remove these messages, and all that these people have said so far, with what came of it."""

    type: Literal["erase"] = "erase"
    messages: tuple[str, ...] = ()
    authors: tuple[str, ...] = ()
    channel: str | None = None
    """Where the messages are, if that is known."""

    def covers(self, sources: Sources) -> bool:
        return any(s.message in self.messages or s.author in self.authors for s in sources)


class Tombstone(Record):
    """Rejects records drawn from erased words that were still in flight."""

    at: int
