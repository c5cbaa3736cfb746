"""A page to answer from, whether a file or part of a site."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from quarkmind.model.errors import InputError

LARGEST_TEXT = 5_000_000  # bytes of a file, or characters out of one that is converted
LARGEST_BINARY = 50_000_000  # a PDF or a Word file, whose bytes are mostly pictures
MOST_BYTES = 100_000_000
"""Of the text of a character's files, and of each site."""

_READING = 3
"""Raised when a page would be read differently, so that libraries take every one anew."""

Skipped: TypeAlias = Callable[[InputError], None]


class Unreadable(Exception):
    """The message says why, and does not name the page."""


@dataclass(frozen=True)
class Page(ABC):
    name: str
    """What answers call it, such as `docs/install.md`."""
    suffix: str
    """That of its format, in lower case."""

    @property
    def largest(self) -> int:
        return LARGEST_BINARY if self.suffix in (".pdf", ".docx") else LARGEST_TEXT

    @property
    @abstractmethod
    def place(self) -> str:
        """Where its owner finds it."""

    @abstractmethod
    def content(self) -> bytes:
        """Raises `InputError`."""

    @abstractmethod
    def address(self, link: str = "") -> str:
        """Where it is published, or where one of its relative links leads. Empty if not known."""

    def digest(self) -> str:
        """Of all that its passages are made from."""
        made_from = self.content() + f"{self.address()} {_READING}".encode()
        return hashlib.sha256(made_from).hexdigest()[:32]
