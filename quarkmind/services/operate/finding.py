"""One line of `doctor`."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    check: str
    status: Literal["ok", "note", "fail"]
    detail: str
    fix: str = ""
