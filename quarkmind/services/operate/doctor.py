"""Checks what QuarkMind depends on, and says how to mend each part."""

import os
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing

from aiokafka.errors import KafkaError
from redis import RedisError, ResponseError

from quarkmind.model.character import Character
from quarkmind.model.errors import QuarkMindError
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.runtime.kafka.deployment import Deployment
from quarkmind.runtime.kafka.outages import describe
from quarkmind.services.backend.protocol import open_backend
from quarkmind.services.gateway.platforms import account_name, platform_of
from quarkmind.services.operate.finding import Finding
from quarkmind.services.operate.model_checks import check_models
from quarkmind.stores.redis.tables import SAFE_SETTINGS

_NEARLY_FULL = 0.8


async def examine(
    settings: DeploymentSettings, cast: Sequence[Character]
) -> AsyncIterator[Finding]:
    """Changes nothing, but makes one short call to each model that is set."""
    if settings.deployed:
        async with aclosing(Deployment(settings)) as deployment:
            reached = True
            for name, check in [("Kafka", _kafka), ("Redis", _redis), ("Topics", _topics)]:
                try:
                    if reached or check is not _topics:
                        yield await check(deployment)
                except (KafkaError, RedisError) as error:
                    reached = False
                    yield Finding(name, "fail", describe(error, settings))
                except QuarkMindError as error:
                    reached = False
                    yield Finding(name, "fail", str(error))
    else:
        yield await _home(settings)
    async for finding in check_models(settings, cast):
        yield finding
    for character in cast:
        yield await _token(character)


async def _kafka(deployment: Deployment) -> Finding:
    brokers = await (await deployment.admin()).brokers()
    return Finding("Kafka", "ok", f"{deployment.settings.kafka}, {brokers} broker(s)")


async def _redis(deployment: Deployment) -> Finding:
    info = await deployment.store.redis.info()
    try:
        risks = await deployment.store.risks()
    except ResponseError:
        wanted = ", ".join(f"{name} {value}" for name, value in SAFE_SETTINGS.items())
        return Finding("Redis", "note", "it hides its settings", f"Ask its provider for {wanted}.")
    if risks:
        detail = "its persistence or eviction settings could lose state and repeat records"
        return Finding("Redis", "fail", detail, f"Set in redis.conf: {', '.join(risks)}")
    if info.get("cluster_enabled"):
        fix = "Use one primary: a commit spans many keys."
        return Finding("Redis", "fail", "it is a Redis Cluster", fix)
    if info["used_memory"] > _NEARLY_FULL * info["maxmemory"] > 0:
        return Finding("Redis", "fail", "it is nearly full", "Raise maxmemory.")
    return Finding("Redis", "ok", f"{info['redis_version']}, syncs each commit and evicts nothing")


async def _topics(deployment: Deployment) -> Finding:
    count, missing = await deployment.check()
    if missing:
        return Finding(
            "Topics", "note", f"{len(missing)} missing", "`quarkmind worker` creates them."
        )
    return Finding("Topics", "ok", f"{count} partitions each")


async def _home(settings: DeploymentSettings) -> Finding:
    try:
        async with open_backend(settings) as backend:
            await backend.lag()
    except QuarkMindError as error:
        return Finding("Store", "fail", str(error), "Choose another with --home.")
    return Finding("Store", "ok", f"embedded, in {settings.lasting_home}")


async def _token(character: Character) -> Finding:
    title, variable = "Platform", character.token_variable
    try:
        title = platform_of(character).title
        if not os.environ.get(variable):
            fix = f"To go live, set {variable} to the bot's token."
            return Finding(title, "note", f"no token is set for {character.name}", fix)
        return Finding(title, "ok", f"{character.name} logs in as {await account_name(character)}")
    except QuarkMindError as error:
        return Finding(title, "fail", str(error))
