"""The fields of Character Card V1, V2 and V3 that an import uses or reports."""

import re
from typing import Annotated, Any, Self

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

MOST_ENTRIES = 2000
MOST_KEYS = 10_000
DECORATOR = re.compile(r"^[ \t]*(@@@?)(\w+)(.*)\n?", re.MULTILINE)
"""A line of a V3 entry's content: its marks, its name and its values."""

# Control characters, and the halves of a pair that JavaScript leaves when it cuts an emoji.
_NO_TEXT = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


def _clean(value: object) -> object:
    if type(value) in (int, float):
        return str(value)
    return _NO_TEXT.sub("", re.sub("\r\n?", "\n", value)) if isinstance(value, str) else value


def _as_list(value: object) -> object:
    if isinstance(value, list):
        return [key for key in value if key is not None]
    return value.split(",") if isinstance(value, str) else value


Text = Annotated[str, BeforeValidator(_clean)]
Keys = Annotated[list[Text], BeforeValidator(_as_list)]


def _or_older(*names: str) -> Any:
    return Field("", validation_alias=AliasChoices(*names))


class _Part(BaseModel):
    model_config = ConfigDict(extra="allow", allow_inf_nan=False)

    extensions: dict[str, Any] = {}

    @model_validator(mode="before")
    @classmethod
    def _takes_empty_as_absent(cls, fields: object) -> object:
        if not isinstance(fields, dict):
            return fields
        return {name: value for name, value in fields.items() if value not in (None, "", [])}


class BookEntry(_Part):
    keys: Keys = []
    secondary_keys: Keys = []
    content: Text = ""
    enabled: bool = True
    constant: bool = False
    selective: bool = False
    case_sensitive: bool = False
    use_regex: bool = False
    insertion_order: float = 0
    priority: float | None = None


class Book(_Part):
    scan_depth: float | None = None
    token_budget: float | None = None
    recursive_scanning: bool = False
    entries: list[BookEntry] = Field([], max_length=MOST_ENTRIES)

    @model_validator(mode="after")
    def _is_quick_to_read(self) -> Self:
        lists = (keys for entry in self.entries for keys in (entry.keys, entry.secondary_keys))
        lines = (line for entry in self.entries for line in DECORATOR.findall(entry.content))
        if sum(map(len, lists)) + sum(values.count(",") + 1 for *_, values in lines) > MOST_KEYS:
            raise ValueError(f"it has more than {MOST_KEYS:,} keys")
        return self


class Card(_Part):
    """Before V1, four fields had other names. Any field not named here is in `model_extra`."""

    name: Text = _or_older("name", "char_name")
    nickname: Text = ""
    description: Text = _or_older("description", "char_persona")
    personality: Text = ""
    scenario: Text = _or_older("scenario", "world_scenario")
    mes_example: Text = _or_older("mes_example", "example_dialogue")
    character_book: Book = Book()
    creator: Text = ""
    creator_notes: Text = ""
