"""Finds the pages that a character's `knowledge` names, and reads each as passages."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias
from urllib.parse import quote

from quarkmind.model.errors import InputError
from quarkmind.model.knowledge.records import Passage
from quarkmind.model.knowledge.splitting import split_text
from quarkmind.streams.sources.files.opening import open_input
from quarkmind.streams.sources.pages.formats import (
    LARGEST_PDF,
    LARGEST_TEXT,
    READERS,
    read_sections,
)

MOST_FILES = 10_000
MOST_BYTES = 100_000_000
"""Of all files but PDFs, whose bytes are mostly pictures."""

Skipped: TypeAlias = Callable[[InputError], None]

_READING = 2
"""Raised when a file would be read differently, so that libraries take every file anew."""
_LONGEST_HEADING = 150
_NOT_THE_OWNERS = ("node_modules", "lost+found", "System Volume Information", "$RECYCLE.BIN")
# In a folder these are reported, since their owner expects them to be read. Pictures are not.
_OTHER_DOCUMENTS = (".doc", ".docx", ".odt", ".rtf", ".pages", ".epub", ".pptx")


class Page(NamedTuple):
    path: Path
    name: str
    """Its path from the folder's parent, such as `docs/install.md`."""
    link: str
    stamp: tuple[int, ...]
    """Its times and size, which change when it is saved or its permissions are."""

    def digest(self) -> str:
        """Of all that its passages are made from."""
        with open_input(self.path, self.largest) as file:
            digest = hashlib.sha256(file.read())
        digest.update(f"{self.link} {_READING}".encode())
        return digest.hexdigest()[:32]

    @property
    def largest(self) -> int:
        return LARGEST_PDF if self.path.suffix.lower() == ".pdf" else LARGEST_TEXT

    def passages(self) -> list[Passage]:
        return [
            Passage(
                origin=self.name,
                heading=" › ".join(headings[-3:])[-_LONGEST_HEADING:],
                link=f"{self.link}#{quote(anchor[:100], '=')}"
                if self.link and anchor
                else self.link,
                text=text,
            )
            for headings, anchor, whole in read_sections(self.path)
            for text in split_text(whole)
        ]


def find_pages(roots: Sequence[str], url: str | None, skipped: Skipped) -> list[Page]:
    """Raises `InputError` past the limits, before any file is read."""
    pages: dict[str, Page] = {}
    seen, size = set[Path](), 0
    for place, root in enumerate(map(Path, roots), 1):
        for path in _files(root, skipped):
            try:
                status, real = path.stat(), path.resolve()
            except OSError as error:
                skipped(InputError(path, (error.strerror or "unreadable").lower()))
                continue
            if path != root and not real.is_relative_to(root.resolve()):
                skipped(InputError(path, "it is a link that leads out of its folder"))
            elif real not in seen:
                seen.add(real)
                name = _printable(path.relative_to(root.parent))
                name = f"{place}/{name}" if name in pages else name
                within = (
                    name.rpartition("/")[2] if path == root else _printable(path.relative_to(root))
                )
                link = f"{url.rstrip('/')}/{quote(within)}" if url else ""
                stamp = status.st_mtime_ns, status.st_ctime_ns, status.st_size
                page = pages[name] = Page(path, name, link, stamp)
                size += status.st_size * (status.st_size <= page.largest == LARGEST_TEXT)
            if len(pages) > MOST_FILES or size > MOST_BYTES:
                limit = f"{MOST_FILES:,} files or {MOST_BYTES:,} bytes of text"
                raise InputError(root, f"a character's knowledge is over the limit of {limit}")
    return list(pages.values())


def is_out_of_reach(root: Path) -> bool:
    """Whether it is as a disk that is not mounted would be. A file beside others was deleted."""
    folder = root.parent if root.suffix.lower() in READERS and not root.is_dir() else root
    try:
        return not root.is_file() and all(_is_passed_over(x.name) for x in folder.iterdir())
    except OSError:
        return True


def names_of(root: Path, place: int) -> tuple[str, str]:
    """How the names of its pages may start. `place` is its number in the list, from 1."""
    name = _printable(Path(root.name))
    return name, f"{place}/{name}"


def _files(root: Path, skipped: Skipped) -> Iterator[Path]:
    def report(error: OSError) -> None:
        skipped(InputError(error.filename, (error.strerror or "unreadable").lower()))

    if is_out_of_reach(root):
        return
    if not root.is_dir():
        yield root
        return
    for folder, folders, names in os.walk(root, onerror=report):
        folders[:] = sorted(f for f in folders if not _is_passed_over(f))
        for path in (Path(folder, name) for name in sorted(names)):
            hidden = path.name.startswith((".", "~$"))
            if not hidden and path.suffix.lower() in (*READERS, *_OTHER_DOCUMENTS):
                yield path


def _is_passed_over(name: str) -> bool:
    return name.startswith(".") or name in _NOT_THE_OWNERS


def _printable(path: Path) -> str:
    """A file's name can hold line breaks, and bytes that are not text."""
    return " ".join(path.as_posix().encode(errors="replace").decode().split())
