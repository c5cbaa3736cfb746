"""Writes pages to disk, and never over a file that is no report."""

import os
import re
from pathlib import Path

from quarkmind.model.errors import InputError

_HEAD = 32_768  # bytes
_REPORT = re.compile(
    rb'\s*<!doctype html>\s*<html lang="en">.*?<meta name="generator" content="QuarkMind">',
    re.DOTALL,
)


def check_destination(path: Path) -> None:
    """Raises `InputError` unless `path` is new, empty or an earlier report, and can be written."""
    try:
        problem = _problem_with(path)
    except OSError as error:
        problem = f"the report cannot be written: {error.strerror}"
    if problem:
        raise InputError(path, problem)


def write_page(path: Path, page: str) -> None:
    check_destination(path)
    try:
        path.write_text(page, encoding="utf-8", errors="replace")
    except OSError as error:
        raise InputError(path, f"the report cannot be written: {error.strerror}") from None


def _problem_with(path: Path) -> str | None:
    if path.is_dir():
        return "it is a folder; name the report's file"
    if not path.parent.is_dir():
        return "its folder does not exist"
    if path.suffix.lower() == ".sc2replay":
        return "the report would overwrite a replay; name an .html file"
    if path.is_file():
        with path.open("rb") as file:
            head = file.read(_HEAD)
        if head and not _REPORT.match(head):
            return "it exists and is no QuarkMind report, so it is left alone; name another file"
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        return "the report cannot be written: Permission denied"
    return None
