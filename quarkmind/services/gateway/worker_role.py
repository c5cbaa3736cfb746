"""The gateway as a worker's role, which has the name of a platform."""

from collections.abc import Collection, Sequence
from pathlib import Path

from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.runtime.kafka.worker import Extra
from quarkmind.runtime.monitor import Health
from quarkmind.services.backend.protocol import open_backend
from quarkmind.services.gateway.role import Gateway
from quarkmind.services.gateway.roster import open_roster


def gateway_role(
    settings: DeploymentSettings,
    platforms: Collection[str],
    characters: Sequence[Path],
    shadow: bool,
) -> Extra:
    roster = open_roster(characters, platforms)

    async def run(health: Health) -> None:
        async with open_backend(settings) as backend:
            await Gateway(backend, roster, shadow, health).run()

    return run
