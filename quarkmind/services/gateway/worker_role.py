"""The gateway as a worker's role, which has the name of a platform."""

from collections.abc import Collection, Sequence
from contextlib import aclosing
from pathlib import Path

from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.runtime.kafka.worker import Extra
from quarkmind.runtime.monitor import Health
from quarkmind.services.backend.opening import open_backend
from quarkmind.services.gateway.role import Gateway
from quarkmind.services.gateway.roster import open_roster
from quarkmind.stores.redis.liveness import RedisLeases
from quarkmind.stores.redis.tables import RedisStore


def gateway_role(
    settings: DeploymentSettings,
    platforms: Collection[str],
    characters: Sequence[Path],
    shadow: bool,
) -> Extra:
    roster = open_roster(characters, platforms)

    async def run(health: Health) -> None:
        store = RedisStore(settings.redis_url, settings.prefix)
        async with aclosing(store), open_backend(settings) as backend:
            leases = RedisLeases(store, settings.session_timeout)
            await Gateway(backend, roster, shadow, health, leases).run()

    return run
