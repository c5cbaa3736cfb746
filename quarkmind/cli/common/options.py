"""Flags that several commands share, and how `--help` names their values."""

from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

from typer import Option
from typer.core import TyperArgument, TyperGroup, TyperOption

if TYPE_CHECKING:
    from quarkmind.runtime.deployment_settings import DeploymentSettings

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

Home = Annotated[
    Path | None,
    Option("--home", metavar="DIR", help="Where embedded state is kept (QUARKMIND_HOME)."),
]
Model = Annotated[
    str | None,
    Option("--model", metavar="NAME", help="Any litellm model (QUARKMIND_MODEL)."),
]
ApiBase = Annotated[
    str | None,
    Option("--api-base", metavar="URL", help="A local or proxy endpoint (QUARKMIND_API_BASE)."),
]
Json = Annotated[bool, Option("--json", help="Print JSON lines, and nothing else, on stdout.")]
Characters = Annotated[
    list[Path] | None,
    Option(
        "--character",
        metavar="FILE",
        help="A character file, a folder of them, or pip or marlow. Can be repeated.",
    ),
]
AsAuthor = Annotated[
    str | None,
    Option("--as", metavar="AUTHOR_ID", help="Take this author's messages as the character's own."),
]
Dates = Annotated[
    Literal["day-first", "month-first"] | None,
    Option("--dates", help="How to read 01/02/2026, if a CSV file does not show it."),
]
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


def store_to_read(home: Path | None, kafka: str | None, redis: str | None) -> "DeploymentSettings":
    """An empty home may be a typing slip, or one that `up` is about to fill."""
    from quarkmind.cli.common.screen import notify
    from quarkmind.runtime.deployment_settings import DeploymentSettings

    settings = DeploymentSettings.with_flags(home=home, kafka=kafka, redis=redis)
    if settings.holds_nothing:
        notify(f"Nothing is kept in {settings.lasting_home} yet.", "yellow")
    return settings


class _Option(TyperOption):
    def display_type_rich(self, ctx: Any) -> str | None:
        if self.is_flag:
            return None
        kind = self.type_descriptor
        if self.metavar is None and kind.is_choice:
            return self.display_type(ctx).strip("<>")
        return self.metavar or ("N" if kind.is_ranged else self.name.upper())

    def _get_number_range_help_str(self) -> None:
        """A value that is out of range is told its range."""


class _Argument(TyperArgument):
    @property
    def display_name_raw(self) -> str:
        return self.metavar or self.name.upper()

    def display_type_rich(self, ctx: Any) -> None:
        """Its name says what it is."""

    def get_usage_pieces(self, ctx: Any) -> list[str]:
        name = self.display_name_raw.removesuffix("...") + "..." * (self.nargs != 1)
        return [name if self.required else f"[{name}]"]


class PlainHelp(TyperGroup):
    """The class of the top command. It restyles the parameters of every command below it."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # Typer has no setting for the class of a parameter, nor any for the one behind --help.
        for command in _with_subcommands(self):
            for parameter in command.get_params(ctx):
                parameter.__class__ = _Option if isinstance(parameter, TyperOption) else _Argument
        return super().parse_args(ctx, args)


def _with_subcommands(command: Any) -> Iterator[Any]:
    yield command
    for below in getattr(command, "commands", {}).values():
        yield from _with_subcommands(below)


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
