"""The base of every record and row."""

from typing import ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict

FORMAT_VERSION = 1
"""Version of everything stored: tables, topics and character files."""

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_set = object.__setattr__


class Record(BaseModel):
    """An immutable value, on a topic, in a table or passing between two operators."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    bulky: ClassVar[bool] = False
    """Rows that are many and seldom read are cached as JSON, at a fifth of the memory.

    Their defaults are left out of it, so changing one changes the stored format.
    """
    wide: ClassVar[bool] = False
    """Rows of many small parts are cached as JSON too, as they would take three times the room."""

    def but(self, **changes: object) -> Self:
        """A copy with some fields changed, unchecked. It takes a third of `model_copy`'s time."""
        copy = object.__new__(type(self))
        _set(copy, "__dict__", self.__dict__ | changes)
        _set(copy, "__pydantic_fields_set__", self.__pydantic_fields_set__)
        _set(copy, "__pydantic_extra__", None)
        _set(copy, "__pydantic_private__", None)
        return copy

    @classmethod
    def from_json(cls, payload: bytes) -> Self:
        record: Self = cls.__pydantic_validator__.validate_json(payload)
        return record

    def to_json(self) -> bytes:
        return self.__pydantic_serializer__.to_json(self, exclude_defaults=self.bulky)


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
