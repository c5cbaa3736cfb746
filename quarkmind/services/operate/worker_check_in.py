"""A worker's check-ins, which show its death sooner than Kafka's session timeout does."""

from collections.abc import Collection
from contextlib import aclosing

from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.runtime.kafka.worker import Extra
from quarkmind.runtime.monitor import Health
from quarkmind.services.backend.check_ins import RUNNING, keep_checking_in
from quarkmind.services.backend.deployed import DeployedBackend


def checking_in(settings: DeploymentSettings, roles: Collection[str]) -> Extra:
    states = {f"role/{role}": RUNNING for role in roles}

    async def run(_: Health) -> None:
        async with aclosing(DeployedBackend(settings)) as backend:
            await keep_checking_in(backend.check_in, lambda: states)

    return run
