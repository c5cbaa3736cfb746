"""Keeps the names of the built-in tables apart from those of plug-ins."""

from dataclasses import make_dataclass
from typing import Annotated, get_type_hints

from quarkmind.model.table import StoredAs

_RELEASED = {
    "chat": (
        "seats needs allowances channels conversations history focus decisions tombstones "
        "deadlines clock"
    ),
    "mind": "memories relationships shelves signals dispositions jobs questions tombstones",
    "game": (
        "games deadlines intel watches chronicles scorecards paces commitments questions "
        "compliance booths campaigns councils trust chances briefings drills history"
    ),
}


def built_in(processor: str, tables: type) -> type:
    """The same tables, with any that format 1 did not have stored as `PROCESSOR.core.NAME`.

    A plug-in may have taken any other plain name, and no field's name can hold a dot.
    """
    fields = []
    for name, hint in get_type_hints(tables, include_extras=True).items():
        notes = getattr(hint, "__metadata__", ())
        stored = next((note.name for note in notes if isinstance(note, StoredAs)), name)
        released = stored in _RELEASED[processor].split()
        fields.append((name, hint if released else Annotated[hint, StoredAs(f"core.{name}")]))
    return make_dataclass(tables.__name__, fields, bases=(tables,), frozen=True)
