"""The flags of deployed mode."""

from typing import Annotated

from typer import Option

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
