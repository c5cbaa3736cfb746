"""Failures that the user can fix. The command line shows the message and no traceback."""

from pydantic import ValidationError


class QuarkMindError(Exception):
    """The message names the cause."""


class InputError(QuarkMindError):
    """A file or an argument cannot be used."""

    def __init__(self, subject: object, cause: str) -> None:
        super().__init__(f"{subject}: {cause}")


def describe_invalid(error: ValidationError, most: int = 3) -> str:
    """Name each bad field and what is wrong with it, leaving out the values."""
    problems = [
        f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}".removeprefix(": ")
        for problem in error.errors()
    ]
    more = f" (and {len(problems) - most} more)" if len(problems) > most else ""
    return "; ".join(problems[:most]) + more
