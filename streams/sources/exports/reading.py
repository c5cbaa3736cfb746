"""From the files and folders that a user names to one spool of messages."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TypeAlias, TypeVar

from quarkmind.model.errors import InputError
from quarkmind.streams.sources.exports.csv_export import read_csv_export
from quarkmind.streams.sources.exports.dates import DateOrder
from quarkmind.streams.sources.exports.json_content import MEDIA_FOLDER
from quarkmind.streams.sources.exports.json_export import read_json_export
from quarkmind.streams.sources.exports.spool import Exported, NotAnExport, Spool
from quarkmind.streams.sources.files.opening import open_input

Progress: TypeAlias = Callable[[float], None]
"""Told what share of the work is done."""

_CSV = (".csv", ".tsv")
Item = TypeVar("Item")


@contextmanager
def read_exports(
    paths: Sequence[Path], progress: Progress = lambda _: None, dates: DateOrder | None = None
) -> Iterator[Spool]:
    """Read and check whole files. In a folder, one that cannot be read goes in `Spool.skipped`."""
    found = [(file, file != path) for path in paths for file in _files_in(path)]
    with closing(Spool()) as spool:
        for index, (path, in_folder) in enumerate(found):
            try:
                with open_input(path) as file:
                    read = (
                        read_csv_export(file, path, dates)
                        if _is_csv(path)
                        else read_json_export(file, path)
                    )
                    spool.add(
                        path, _reporting(ahead(read), file, path, progress, index, len(found))
                    )
            except InputError as error:
                if not in_folder:
                    raise
                spool.skipped.append(error)
        if found and len(spool.skipped) == len(found):
            broken = (error for error in spool.skipped if not isinstance(error, NotAnExport))
            raise next(
                broken, InputError(paths[0], "the folder holds no DiscordChatExporter export")
            )
        yield spool


def _is_csv(path: Path) -> bool:
    if path.suffix.lower() in (".html", ".htm"):
        raise NotAnExport(path, "HTML cannot be read, so export as JSON or CSV")
    if path.suffix.lower() == ".sc2replay":
        raise NotAnExport(path, "it is a game, so give it to `coach replay`")
    return path.suffix.lower() in _CSV


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = [
        file
        for file in path.rglob("*")
        if file.suffix.lower() in (".json", *_CSV)
        and file.is_file()
        and not any(
            p.startswith(".") or p.endswith(MEDIA_FOLDER) for p in file.relative_to(path).parts
        )
    ]
    if not found:
        raise InputError(path, "the folder holds no .json or .csv file")
    # Part 2 follows the first file, and part 10 follows part 9.
    return sorted(
        found, key=lambda f: re.sub(r"\d+", lambda n: n[0].zfill(20), str(f.with_suffix("")))
    )


def _reporting(
    messages: Iterable[Exported],
    file: BinaryIO,
    path: Path,
    report: Progress,
    done: int,
    files: int,
) -> Iterator[Exported]:
    size = path.stat().st_size
    for count, message in enumerate(messages):
        if count % 500 == 0:
            report((done + file.tell() / size) / files)
        yield message


def ahead(items: Iterable[Item], count: int = 100) -> Iterator[Item]:
    """Make `count` items in one go before handing any on.

    Each step of a long chain of generators runs about twice as fast when it stays in the
    processor's cache for a while.
    """
    source = iter(items)
    while chunk := list(islice(source, count)):
        yield from chunk
