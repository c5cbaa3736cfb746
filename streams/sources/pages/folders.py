"""Finds the files that a character's `knowledge` names."""

import mimetypes
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from quarkmind.model.errors import InputError
from quarkmind.streams.sources.files.opening import open_input
from quarkmind.streams.sources.pages import links
from quarkmind.streams.sources.pages.formats import READERS
from quarkmind.streams.sources.pages.page import LARGEST_TEXT, MOST_BYTES, Page, Skipped

MOST_FILES = 10_000

_NOT_THE_OWNERS = ("node_modules", "lost+found", "System Volume Information", "$RECYCLE.BIN")
_PICTURES = mimetypes.MimeTypes()  # Python's own list, the same on every machine
_PICTURES.add_type("image/webp", ".webp")


@dataclass(frozen=True)
class File(Page):
    path: Path
    folder: Path
    """That which `url` stands for."""
    url: str | None = None
    stamp: tuple[int, ...] = ()
    """Its times and size, which change when it is saved or its permissions are."""

    @property
    def place(self) -> str:
        return str(self.path)

    def content(self) -> bytes:
        with open_input(self.path, self.largest) as file:
            return file.read()

    def address(self, link: str = "") -> str:
        within = _printable(self.path.relative_to(self.folder))
        return links.followed(self.url, self.folder, within, link) if self.url else ""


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
                folder = root.parent if path == root else root
                stamp = status.st_mtime_ns, status.st_ctime_ns, status.st_size
                page = pages[name] = File(name, path.suffix.lower(), path, folder, url, stamp)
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

    def walk() -> Iterator[Path]:
        for folder, folders, names in os.walk(root, onerror=report):
            folders[:] = sorted(f for f in folders if not _is_passed_over(f))
            shown = (name for name in sorted(names) if not name.startswith((".", "~$")))
            yield from (Path(folder, name) for name in shown if not is_picture(name))

    for path in () if is_out_of_reach(root) else walk() if root.is_dir() else [root]:
        if (suffix := path.suffix.lower()) in READERS:
            yield path
        else:
            kind = f"{suffix} files" if suffix else "files with no extension"
            skipped(InputError(path, f"it does not read {kind}"))


def is_picture(name: str) -> bool:
    """Or a sound or a film. Nobody expects those to be read."""
    kind = _PICTURES.types_map[True].get(os.path.splitext(name)[1].lower(), "")  # noqa: PTH122
    return kind.startswith(("image/", "audio/", "video/"))


def _is_passed_over(name: str) -> bool:
    return name.startswith(".") or name in _NOT_THE_OWNERS


def _printable(path: Path) -> str:
    """A file's name can hold line breaks, and bytes that are not text."""
    return " ".join(path.as_posix().encode(errors="replace").decode().split())
