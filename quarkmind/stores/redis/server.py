"""Connects to Redis, and asks how it is set up. A managed one may refuse CONFIG and INFO."""

from contextlib import suppress
from typing import Any

from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import (
    AskError,
    ClusterCrossSlotError,
    ClusterDownError,
    ConnectionError,
    ReadOnlyError,
    ResponseError,
)

from quarkmind.model.errors import InputError

SAFE_SETTINGS = {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction"}

_TIMEOUT = 10  # seconds
_CLUSTER = "This is a Redis Cluster, and a commit spans many keys. Use one primary."


def connect(url: str) -> Any:
    try:
        redis = Redis.from_url(
            url,
            protocol=2,
            socket_timeout=_TIMEOUT,
            socket_connect_timeout=_TIMEOUT,
            retry=Retry(NoBackoff(), 0),  # only the caller knows what is safe to repeat
            max_connections=10_000,
        )
    except ValueError:
        cause = "not a URL such as redis://HOST:6379/0, or rediss://… for TLS"
        raise InputError("--redis", cause) from None
    pool: Any = redis.connection_pool

    class ToThePrimary(pool.connection_class):  # type: ignore[misc]
        async def read_response(self, *args: Any, **kwargs: Any) -> Any:
            try:
                return await super().read_response(*args, **kwargs)
            except ReadOnlyError as error:
                # A failover leaves connections open to the old primary. New ones reach the new.
                await pool.disconnect()
                raise ConnectionError("it is a replica, and takes no writes.") from error

    pool.connection_class = ToThePrimary
    return redis


async def info(redis: Any) -> dict[str, Any]:
    """Empty if this user may not ask."""
    with suppress(ResponseError):
        return dict(await redis.info())
    return {}


async def unfit(redis: Any, space: str) -> str | None:
    """What is wrong, if this server cannot hold a deployment."""
    try:
        await redis.exists(f"{space}identity", f"{space}tables")  # which any user may do
    except (AskError, ClusterCrossSlotError, ClusterDownError):
        return _CLUSTER
    told = await info(redis)
    if str(policy := told.get("maxmemory_policy")).startswith("allkeys"):  # others spare our keys
        return (
            f"Redis has maxmemory-policy {policy}, so it would drop servers' state unnoticed. "
            "Set maxmemory-policy noeviction."
        )
    return _CLUSTER if told.get("cluster_enabled") else None


async def risks(redis: Any) -> list[str] | None:
    """The settings that could lose or repeat records, each as the line to set. None if hidden."""
    found: dict[str, str] = {}
    try:
        for name in SAFE_SETTINGS:
            found |= await redis.config_get(name)
    except ResponseError:
        return None
    wrong = [
        f"{name} {safe}" for name, safe in SAFE_SETTINGS.items() if found.get(name, safe) != safe
    ]
    return wrong if wrong or len(found) == len(SAFE_SETTINGS) else None
