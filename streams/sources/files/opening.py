"""Opening a file that a user named."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from quarkmind.model.decoding import NOT_TEXT, decode_text
from quarkmind.model.errors import InputError


@contextmanager
def open_input(path: Path, largest: int | None = None) -> Iterator[BinaryIO]:
    """Refuses a file that is missing, unreadable, empty or over `largest` bytes."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(path, "not a file")
        size = path.stat().st_size
        if size == 0:
            raise InputError(path, "the file is empty")
        if largest and size > largest:
            raise InputError(path, f"the file is over the limit of {largest:,} bytes")
        file = path.open("rb")
    except OSError as error:
        raise InputError(path, (error.strerror or "unreadable").lower()) from None
    with file:
        yield file


def read_text(path: Path, largest: int | None = None) -> str:
    with open_input(path, largest) as file:
        if (text := decode_text(file.read())) is None:
            raise InputError(path, NOT_TEXT)
    return text
