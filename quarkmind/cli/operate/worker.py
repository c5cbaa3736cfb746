"""`quarkmind worker`."""

import sys
from typing import Annotated

from typer import Argument, Option

from quarkmind.cli.common.options import ApiBase, Characters, Model, Plugin
from quarkmind.cli.common.store_options import Kafka, Metrics, Partitions, Redis


def worker(
    roles: Annotated[
        list[str] | None, Argument(help="Processors, by default all; or a platform: discord.")
    ] = None,
    kafka: Kafka = None,
    redis: Redis = None,
    plugin: Plugin = None,
    partitions: Partitions = None,
    model: Model = None,
    api_base: ApiBase = None,
    metrics: Metrics = None,
    character: Characters = None,
    shadow: Annotated[bool, Option("--shadow", help="discord: decide, but post nothing.")] = False,
    accept_loss: Annotated[
        bool, Option("--accept-loss", help="Go on past records that retention has deleted.")
    ] = False,
) -> None:
    """Run processors on Kafka and Redis. Start more workers to share the partitions."""
    from quarkmind.model.errors import InputError
    from quarkmind.runtime.deployment_settings import DeploymentSettings
    from quarkmind.runtime.kafka.importing import ROLES, is_foreign
    from quarkmind.services.gateway.platforms import PLATFORMS

    usual = [role.name for role in ROLES]
    names, known = set(roles or usual), [*usual, *PLATFORMS]
    if unknown := names - set(known):
        raise InputError(min(unknown)[:60], f"no such role; choose from {', '.join(known)}")
    platforms = names & PLATFORMS.keys()
    if (character or shadow) and not platforms:
        raise InputError("--character and --shadow", "they belong to `worker discord`")
    settings = DeploymentSettings.with_flags(
        kafka=kafka,
        redis=redis,
        partitions=partitions,
        model=model,
        api_base=api_base,
        metrics=metrics,
        accept_loss=accept_loss or None,
    )
    settings.kafka_client()  # refuse missing settings before the slow imports
    if sys.platform == "win32":
        raise InputError("worker", "Faust does not run on Windows; use WSL or docker-compose.yml")

    import uvloop

    from quarkmind.runtime.kafka.worker import Extra, run_worker
    from quarkmind.services.backend.deployed import checking_in
    from quarkmind.services.chat.metrics import count_outcomes

    chosen = [role for role in ROLES if {role.name, role.serves} & names]
    checked = [role.name for role in chosen if not is_foreign(role)]
    extras: list[Extra] = [checking_in(settings, checked)] if checked else []
    if platforms:
        from quarkmind.services.gateway.worker_role import gateway_role

        extras.append(gateway_role(settings, platforms, character or [], shadow))
    uvloop.run(run_worker(settings, chosen, extras, count_outcomes()))
