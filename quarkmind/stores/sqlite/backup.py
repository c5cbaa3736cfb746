"""Copies an embedded store while it is in use."""

import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from quarkmind.model.errors import InputError
from quarkmind.stores.sqlite.store import FILE_NAME


def back_up(home: Path, folder: Path) -> int:
    """Make `folder` a home with the rows, log and positions of one moment. Returns its bytes.

    The source is only read, so one of an older format stays so. The copy appears whole or not at
    all, and only its owner can read it.
    """
    source, copy = home / FILE_NAME, folder / FILE_NAME
    if not source.is_file():
        raise InputError(home, "nothing is kept there")
    if copy.exists():
        raise InputError(folder, "it holds a home already; name a new folder")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder) as scratch:
            (draft := Path(scratch, FILE_NAME)).touch(0o600)
            with (
                closing(sqlite3.connect(source, timeout=30)) as original,
                closing(sqlite3.connect(draft)) as target,
            ):
                original.backup(target)  # one read transaction, which holds up no writer
                (verdict,) = target.execute("PRAGMA quick_check").fetchone()
            if verdict != "ok":
                raise InputError(source, f"it is damaged: {verdict[:200]}")
            draft.replace(copy)
    except OSError as error:
        raise InputError(folder, f"cannot be written: {error.strerror}") from None
    except sqlite3.Error as error:
        raise InputError(source, f"cannot be copied: {error}") from None
    return copy.stat().st_size
