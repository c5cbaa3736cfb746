"""Failures that the user can fix. The command line shows the message and no traceback."""

from pydantic import ValidationError


class QuarkMindError(Exception):
    """The message names the cause."""


class InputError(QuarkMindError):
    """A file or an argument cannot be used."""

    def __init__(self, subject: object, cause: str) -> None:
        super().__init__(f"{subject}: {cause}")
        self.subject, self.cause = str(subject), cause

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.subject, self.cause)


class WiringError(QuarkMindError, ValueError):
    """A pipeline cannot work as it is put together."""

    def __init__(self, message: str, culprit: str = "") -> None:
        super().__init__(message)
        self.culprit = culprit
        """The name of the function, class or table that is at fault, if one is."""

    @classmethod
    def completed(cls, name: str) -> "WiringError":
        return cls(f"{name} completed, as `take` does, and would drop every later record")


def needs_extra(name: str) -> str:
    """Ends a message that names what needs it."""
    return (
        f"needs the {name} extra. Install again, naming it beside any that you have: "
        f'uv tool install --python 3.13 "quarkmind[{name}] @ SOURCE", or in a clone '
        f'pip install ".[{name}]"'
    )


def describe_invalid(error: ValidationError, most: int = 3, skip: int = 0) -> str:
    """Name each bad field and what is wrong with it, leaving out the values.

    `skip` drops that many leading parts of each field's path.
    """
    problems = [
        f"{'.'.join(map(str, problem['loc'][skip:]))}: {problem['msg']}".replace(
            "Value error, ", ""
        ).removeprefix(": ")
        for problem in error.errors()
    ]
    more = f" (and {len(problems) - most} more)" if len(problems) > most else ""
    return "; ".join(problems[:most]) + more
