"""A worker process: some roles, side by side, until a signal stops them."""

import asyncio
import gc
import logging
import signal
import sys
from collections.abc import Callable, Coroutine, Sequence
from contextlib import aclosing
from typing import Any, TypeAlias

from quarkmind.model.errors import QuarkMindError
from quarkmind.model.search import Searchable
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.runtime.kafka.deployment import Deployment
from quarkmind.runtime.kafka.outages import explained
from quarkmind.runtime.kafka.rewriting import keep_rewriting
from quarkmind.runtime.kafka.role import Role
from quarkmind.runtime.models import model_pool
from quarkmind.runtime.monitor import Checks, Health, monitored
from quarkmind.stores.redis.channels import RedisChannels
from quarkmind.stores.redis.ledger import RedisLedger
from quarkmind.stores.redis.server import risks, unfit
from quarkmind.streams.pool import PENDING
from quarkmind.streams.processor import Processor

log = logging.getLogger(__name__)

Extra: TypeAlias = Callable[[Health], Coroutine[Any, Any, None]]
"""A role that is no processor. It runs until it is cancelled."""
_EVERY = 0.1  # seconds
_FULL_EVERY = 6000  # of those


async def run_worker(
    settings: DeploymentSettings,
    processors: Sequence[Processor],
    extras: Sequence[Extra],
    checks: Checks,
) -> None:
    # Kafka is read in other threads, which by default would wait 5 ms at each step of a fetch.
    sys.setswitchinterval(0.0005)
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    with explained(settings):
        async with (
            monitored(settings, checks) as health,
            aclosing(Deployment(settings)) as deployment,
        ):
            try:
                await _run_roles(deployment, processors, extras, health, stop)
            except ExceptionGroup as group:
                raise _first(group) from None
    log.info("stopped")


async def _run_roles(
    deployment: Deployment,
    processors: Sequence[Processor],
    extras: Sequence[Extra],
    health: Health,
    stop: asyncio.Event,
) -> None:
    health.parts["worker"] = lambda: "starting"
    await deployment.store.redis.ping()
    store = deployment.store
    if problem := await unfit(store.redis, store.space):
        raise QuarkMindError(problem)
    identity = await deployment.prepare()
    if unsafe := await risks(store.redis):
        log.warning("a crash of Redis could lose or repeat records", extra={"set": unsafe})

    names = [processor.name for processor in processors]
    cache_bytes = deployment.settings.cache_bytes(names) // _cache_shares(processors)

    async with asyncio.TaskGroup() as tasks:
        roles = []
        for processor in processors:
            calls = PENDING.name in processor.row_types
            models = (
                model_pool(deployment.settings, RedisLedger(deployment.store)) if calls else None
            )
            if models and not models.model:
                log.info("No model is set: using the playbook and stock lines.")
            roles.append(role := Role(deployment, identity, processor, models, tasks, cache_bytes))
            health.parts[processor.name] = role.watchdog.problem
            tasks.create_task(role.run())
        others = [tasks.create_task(extra(health)) for extra in extras]
        others.append(tasks.create_task(collect_in_short_pauses()))
        others.append(tasks.create_task(keep_rewriting(deployment.store)))
        channels = RedisChannels(store)
        others.append(tasks.create_task(deployment.stage_taps.serve(channels, names)))
        health.parts["worker"] = lambda: "draining" if stop.is_set() else None
        log.info("started", extra={"roles": names, "partitions": identity.partitions})

        await stop.wait()
        log.info("draining")
        for task in others:
            task.cancel()
        for role in roles:
            role.stop()


def _cache_shares(processors: Sequence[Processor]) -> int:
    """One for each role with bulky tables, and one for its search indexes. Others need little."""
    counted = [processor for processor in processors if not processor.seldom_used]
    shares = 0
    for rows in (processor.row_types.values() for processor in counted):
        shares += any(row.bulky for row in rows) + any(issubclass(row, Searchable) for row in rows)
    return max(shares, 1)


def _first(error: Exception) -> Exception:
    return _first(error.exceptions[0]) if isinstance(error, ExceptionGroup) else error


async def collect_in_short_pauses() -> None:
    """Collect the young objects often, and all objects every ten minutes, until cancelled.

    Python collects when allocations outnumber frees. A full cache frees a row for each that it
    takes, so left alone the whole of it would be young, and one pause would take 40 ms or more.
    """
    gc.freeze()
    gc.set_threshold(50_000, _FULL_EVERY)  # records and rows hold no cycles
    while True:
        for _ in range(_FULL_EVERY - 1):
            await asyncio.sleep(_EVERY)
            gc.collect(0)
        gc.collect()
