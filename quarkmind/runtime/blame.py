"""Finds the line of a user's own code at which an error arose."""

import sys
import traceback
from pathlib import PurePath

_NOT_THEIRS = {"quarkmind", *sys.stdlib_module_names}
_INSTALLED = {"site-packages", "dist-packages"}


def users_line(error: BaseException) -> str:
    """Such as `agent.py, line 12`, or nothing. It names no folder, as it goes into records."""
    found = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        path, module = PurePath(frame.f_code.co_filename), frame.f_globals.get("__name__", "")
        theirs = module.partition(".")[0] not in _NOT_THEIRS and _INSTALLED.isdisjoint(path.parts)
        if theirs and path.suffix == ".py":
            found = f"{path.name}, line {line}"
    return found
