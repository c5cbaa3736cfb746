"""The base of every record and row."""

from typing import ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict

FORMAT_VERSION = 1
"""Version of everything stored: tables, topics and character files."""

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR


class Record(BaseModel):
    """An immutable value, on a topic, in a table or passing between two operators."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    bulky: ClassVar[bool] = False
    """Rows that are many and seldom read are cached as JSON, at a fifth of the memory."""

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)

    def to_json(self) -> bytes:
        return self.__pydantic_serializer__.to_json(self)


class Event(Record):
    """A record that can be published."""

    at: int
    """Event time, in epoch milliseconds."""


class Tick(Event):
    """Moves a key's clock when nothing else does."""

    type: Literal["tick"] = "tick"


class DeadLetter(Event):
    """A record that could not be parsed or made an operator raise."""

    topic: str
    key: str
    value: str
    processor: str
    cause: str
