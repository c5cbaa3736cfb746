"""How the commands that look into a character's state reach it, in either mode."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from typer import Option

if TYPE_CHECKING:
    from quarkmind.services.backend.protocol import Backend

Result = TypeVar("Result")

Who = Annotated[
    str | None,
    Option("--character", metavar="NAME", help="Which character, if the store has several."),
]
Server = Annotated[
    str | None, Option("--server", metavar="ID", help="Which server, if the store has several.")
]


def in_store(
    work: "Callable[[Backend], Awaitable[Result]]",
    home: Path | None,
    kafka: str | None,
    redis: str | None,
) -> Result:

    from quarkmind.model.errors import InputError
    from quarkmind.runtime.deployment_settings import DeploymentSettings
    from quarkmind.services.backend.opening import with_backend

    settings = DeploymentSettings.with_flags(home=home, kafka=kafka, redis=redis)
    if settings.holds_nothing:
        raise InputError(
            settings.lasting_home, "nothing is kept there; replay with --home, or run up"
        )
    return with_backend(settings, work)


def character_name(given: str | None) -> str | None:
    """`--character` takes a file elsewhere, so it does here too."""
    if given and given.lower().endswith(".toml"):
        from quarkmind.streams.sources.files.character_file import read_character

        return read_character(Path(given)).key
    return given
