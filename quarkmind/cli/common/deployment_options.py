"""The flags of deployed mode."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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


def store_to_read(home: Path | None, kafka: str | None, redis: str | None) -> "DeploymentSettings":
    """An empty home may be a typing slip, or one that `up` is about to fill."""
    from quarkmind.cli.common.screen import notify
    from quarkmind.runtime.deployment_settings import DeploymentSettings

    settings = DeploymentSettings.with_flags(home=home, kafka=kafka, redis=redis)
    if settings.holds_nothing:
        notify(f"Nothing is kept in {settings.lasting_home} yet.", "yellow")
    return settings
