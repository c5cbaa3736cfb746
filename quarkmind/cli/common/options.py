"""Flags that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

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


def store_to_read(home: Path | None, kafka: str | None, redis: str | None) -> "DeploymentSettings":
    """An empty home may be a typing slip, or one that `up` is about to fill."""
    from quarkmind.cli.common.screen import notify
    from quarkmind.runtime.deployment_settings import DeploymentSettings

    settings = DeploymentSettings.with_flags(home=home, kafka=kafka, redis=redis)
    if settings.holds_nothing:
        notify(f"Nothing is kept in {settings.lasting_home} yet.", "yellow")
    return settings
