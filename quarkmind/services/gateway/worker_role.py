"""The Discord gateway as a worker's role."""

from collections.abc import Sequence
from pathlib import Path

from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.runtime.kafka.worker import Extra
from quarkmind.runtime.monitor import Health
from quarkmind.services.backend.protocol import open_backend
from quarkmind.services.gateway.role import Gateway, open_roster


def discord_role(settings: DeploymentSettings, characters: Sequence[Path], shadow: bool) -> Extra:
    roster = open_roster(characters)

    async def run(health: Health) -> None:
        async with open_backend(settings) as backend:
            gateway = Gateway(backend, roster, shadow)
            health.parts["discord"] = gateway.problem
            await gateway.run()

    return run
