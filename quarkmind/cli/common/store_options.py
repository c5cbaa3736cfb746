"""The flags that choose a store, embedded or deployed, and a character in it."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from typer import Option

if TYPE_CHECKING:
    from quarkmind.runtime.deployment_settings import DeploymentSettings
if TYPE_CHECKING:
    from quarkmind.services.backend.protocol import Backend


Kafka = Annotated[
    str | None,
    Option("--kafka", metavar="HOSTS", help="Kafka's bootstrap servers (QUARKMIND_KAFKA)."),
]
Redis = Annotated[str | None, Option("--redis", metavar="URL", help="Redis (QUARKMIND_REDIS).")]
Partitions = Annotated[
    int | None,
    Option(metavar="N", help="For a new deployment's topics; by default 4 (QUARKMIND_PARTITIONS)."),
]
Metrics = Annotated[
    str | None,
    Option(metavar="[HOST:]PORT", help="Serve /metrics, /health and /ready (QUARKMIND_METRICS)."),
]
Key = Annotated[str | None, Option("-k", "--key", metavar="KEY", help="Only this key.")]

Result = TypeVar("Result")

Who = Annotated[
    str | None,
    Option("--character", metavar="NAME", help="Which character, if the store has several."),
]
Server = Annotated[
    str | None, Option("--server", metavar="ID", help="Which server, if the store has several.")
]


def store_to_read(home: Path | None, kafka: str | None, redis: str | None) -> "DeploymentSettings":
    """An empty home may be a typing slip, or one that `up` is about to fill."""
    from quarkmind.cli.common.screen import notify
    from quarkmind.runtime.deployment_settings import DeploymentSettings

    settings = DeploymentSettings.with_flags(home=home, kafka=kafka, redis=redis)
    if settings.holds_nothing:
        notify(f"Nothing is kept in {settings.lasting_home} yet.", "yellow")
    return settings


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
