"""The base of every record and row."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, StringConstraints

FORMAT_VERSION = 3
"""Version of everything stored: tables, topics and character files."""

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
NEVER = -(2**50)
"""A time before anything happened."""
FOREVER = 2**53
"""A time that no clock reaches."""

# Setting a slot through its descriptor takes half the time of `object.__setattr__`.
_set_values, _set_given, _set_extra, _set_private = (
    vars(BaseModel)[name].__set__
    for name in (
        "__dict__",
        "__pydantic_fields_set__",
        "__pydantic_extra__",
        "__pydantic_private__",
    )
)
LONGEST_MESSAGE = 20_000
"""In characters. Discord allows 4,000, and exports expand mentions into names."""

Id = Annotated[str, StringConstraints(pattern=r"^[\w:.-]+$", max_length=100)]


class Record(BaseModel):
    """An immutable value, on a topic, in a table or passing between two operators."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    bulky: ClassVar[bool] = False
    """Rows that are many and seldom read are cached as JSON, at a fifth of the memory.

    Their defaults are left out of it, so changing one changes the stored format.
    """
    wide: ClassVar[bool] = False
    """Rows of many small parts are cached as JSON too, as they would take three times the room."""

    worded: ClassVar[tuple[str, ...]] = ()
    """The fields that hold people's words, which are withheld once those are taken back."""

    def but(self, **changes: object) -> Self:
        """A copy with some fields changed. It takes a third of `model_copy`'s time.

        A name that is no field is refused here, and a wrong value before the record is stored.
        """
        values = self.__dict__ | changes
        if len(values) > len(self.__dict__):
            unknown = ", ".join(sorted(changes.keys() - self.__dict__.keys()))
            raise TypeError(f"{type(self).__name__} has no field {unknown}")
        copy = object.__new__(type(self))
        _set_values(copy, values)
        _set_given(copy, self.__pydantic_fields_set__)
        _set_extra(copy, None)
        _set_private(copy, None)
        return copy

    @classmethod
    def from_json(cls, payload: bytes) -> Self:
        record: Self = cls.__pydantic_validator__.validate_json(payload)
        return record

    def to_json(self, checked: bool = True) -> bytes:
        """If `checked`, a value that is not of its field's type raises an error."""
        return self.__pydantic_serializer__.to_json(
            self, exclude_defaults=self.bulky, warnings=checked and "error"
        )

    def validated(self) -> Self:
        """The record as it would be read back. Raises `ValidationError` if it would not be."""
        return self.from_json(self.to_json(checked=False))


class Event(Record):
    """A record that can be published."""

    model_config = ConfigDict(validate_by_name=True)  # a field with an alias must read back

    at: int
    """Event time, in epoch milliseconds."""


class Tick(Event):
    """Moves a key's clock when nothing else does."""

    # Otherwise a malformed record of a topic that also holds ticks would be read as one.
    model_config = ConfigDict(extra="forbid")

    type: Literal["tick"] = "tick"

    @property
    def until(self) -> int:
        """Where the clock is heading."""
        return self.at


class DeadLetter(Event):
    """A record that could not be parsed or made an operator raise."""

    worded = ("value",)
    topic: str
    key: str
    value: str
    processor: str
    cause: str


class Section(Record):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
