"""The base of the few rows that every chat message reads or writes."""

from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar, Self

import msgspec
from pydantic import BaseModel, TypeAdapter
from pydantic_core import CoreSchema, SchemaSerializer, core_schema


def nested_fields(nested: BaseModel) -> dict[str, Any]:
    return nested.__dict__


def read_nested(kind: type[BaseModel], fields: object) -> BaseModel:
    return kind.model_validate(fields)


_encode = msgspec.json.Encoder(enc_hook=nested_fields).encode
_replace = msgspec.structs.replace


class StructRow(msgspec.Struct, frozen=True, gc=False):
    """A row that is used like a `Record`, at a quarter of the cost to make, copy, store and read.

    It is validated when it is read, and not when it is made. It can hold records, and be held in
    one.
    """

    bulky: ClassVar[bool] = False
    wide: ClassVar[bool] = False
    compressed: ClassVar[bool] = False
    """Whether Redis holds its long rows compressed, and so not as JSON that others can read."""

    def but(self, **changes: object) -> Self:
        """A copy with some fields changed."""
        return _replace(self, **changes)

    @classmethod
    def from_json(cls, payload: bytes) -> Self:
        row: Self = _decoder(cls).decode(payload)
        return row

    def to_json(self, checked: bool = True) -> bytes:
        payload = _encode(self)
        # It comes with room to spare, which the cache would hold for as long as the row.
        return bytes(memoryview(payload)) if self.bulky else payload

    @classmethod
    def model_validate_json(cls, payload: bytes | str) -> Self:
        """As `from_json`, but it raises pydantic's `ValidationError`, as a record does."""
        row: Self = _adapter(cls).validate_json(payload)
        return row

    def model_dump(self, **options: Any) -> dict[str, Any]:
        """Every field, with the options of pydantic's method."""
        fields = msgspec.structs.asdict(self)
        dumped: dict[str, Any] = _adapter(dict).dump_python(
            fields, fallback=msgspec.to_builtins, **options
        )
        return dumped

    @property
    def __pydantic_serializer__(self) -> SchemaSerializer:
        """For a field whose type is a parameter, where pydantic asks the value."""
        return _adapter(type(self)).serializer

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> CoreSchema:
        def validate(value: object) -> StructRow:
            if isinstance(value, cls):
                return value
            return msgspec.convert(value, cls, strict=False, dec_hook=read_nested)

        whole = core_schema.plain_serializer_function_ser_schema(
            msgspec.structs.asdict, info_arg=False
        )
        return core_schema.no_info_plain_validator_function(validate, serialization=whole)


@cache
def _decoder(kind: type) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(kind, strict=False, dec_hook=read_nested)


_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)
