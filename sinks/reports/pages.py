"""Renders pages, and writes them to disk, but never over a file that is no report."""

import os
import re
import unicodedata
from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from quarkmind.model.errors import InputError
from quarkmind.model.record import SECOND

_DIRECTION_CONTROLS = re.compile("[\u202a-\u202e\u2066-\u2069]")
_MENTION_OR_LINK = re.compile(r"(?:[@#]|https?://)\S+")
_RIGHT_TO_LEFT_MARK = "\u200f"
_HEAD = 32_768  # bytes
_REPORT = re.compile(
    rb'\s*<!doctype html>\s*<html lang="en">.*?<meta name="generator" content="QuarkMind">',
    re.DOTALL,
)


def render_page(
    template: str,
    filters: Mapping[str, Callable[..., object]],
    package: str | None = None,
    **content: object,
) -> str:
    """`template` is a path in the `templates` folder of `package`, or else under this folder."""
    return _environment(package, *filters.items()).get_template(template).render(content)


def in_utc(at: int, form: str = "{0.day} {0:%b %Y, %H:%M} UTC") -> str:
    """Formats epoch milliseconds. A number that is no date is shown as it is."""
    with suppress(ValueError, OverflowError, OSError):
        return form.format(datetime.fromtimestamp(at / SECOND, UTC))
    return str(at)


def _without_direction_controls(text: object) -> str:
    """An unpaired control would end the isolation of a `<bdi>` and reorder the text after it."""
    return _DIRECTION_CONTROLS.sub("", str(text))


def _with_line_directions(text: str) -> str:
    """Marks each line that is mostly right-to-left, though its first letter is not.

    A browser goes by a line's first letter, which is often that of a Latin name, as in `@Pip`.
    """

    def marked(line: str) -> str:
        letters = Counter(map(unicodedata.bidirectional, _MENTION_OR_LINK.sub("", line)))
        first = next(filter(str.isalpha, line), " ")
        starts_left = unicodedata.bidirectional(first) == "L"
        if starts_left and letters["R"] + letters["AL"] > letters["L"]:
            return _RIGHT_TO_LEFT_MARK + line
        return line

    return text if text.isascii() else "\n".join(map(marked, text.split("\n")))


@cache
def _environment(package: str | None, *filters: tuple[str, Callable[..., object]]) -> Environment:
    own = [PackageLoader(package)] if package else []
    environment = Environment(
        loader=ChoiceLoader([*own, PackageLoader(__package__, ".")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["chart_script"] = chart_script
    environment.filters |= {
        "thousands": "{:,.0f}".format,
        "in_utc": in_utc,
        "policy_source": _policy_source,
        "without_direction_controls": _without_direction_controls,
        "with_line_directions": _with_line_directions,
        **dict(filters),
    }
    return environment


@cache
def chart_script() -> Markup:
    """What draws the charts: inside a page that is a file, or served beside one."""
    return Markup(files(__package__).joinpath("kit/chart.js").read_text(encoding="utf-8"))


def _policy_source(script: str) -> str:
    """What a Content-Security-Policy says to allow this script and no other."""
    return f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'"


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
