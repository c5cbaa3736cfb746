"""`doctor`'s checks of Kafka, Redis and the embedded home."""

import shutil
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from pathlib import Path
from urllib.parse import urlsplit

from aiokafka.errors import KafkaError
from redis import RedisError, ResponseError

from quarkmind.model.errors import QuarkMindError
from quarkmind.model.wording import some_of
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.runtime.kafka.deployment import Deployment
from quarkmind.runtime.kafka.outages import describe
from quarkmind.runtime.kafka.topics import FOREIGN, all_topics, refuse_compaction
from quarkmind.services.backend.opening import open_backend
from quarkmind.services.operate.answer_checks import Finding, check_answers, check_workers
from quarkmind.services.operate.recovering import find_shortfall
from quarkmind.stores.redis.server import SAFE_SETTINGS, info, risks, unfit

_NEARLY_FULL = 0.8
_LEAST_FREE = 1e9  # bytes
_LOW_SHARE = 0.1


async def check_deployment(settings: DeploymentSettings) -> AsyncIterator[Finding]:
    checks = {
        "Kafka": _kafka, "Redis": _redis, "Topics": _topics, "Replicas": _replicas,
        "Disk": _disks, "State": _state, "Workers": _workers, "Answers": _answers,
    }  # fmt: skip
    async with aclosing(Deployment(settings)) as deployment:
        reached = True
        for name, check in checks.items():
            try:
                if reached or check is _redis:
                    yield await check(deployment)
            except (KafkaError, RedisError) as error:
                reached = False
                yield Finding(name, "fail", describe(error, settings))
            except QuarkMindError as error:
                reached = False
                yield Finding(name, "fail", str(error))


async def check_home(settings: DeploymentSettings) -> AsyncIterator[Finding]:
    home = settings.lasting_home
    try:
        async with open_backend(settings) as backend:
            await backend.lag()
            answers = await check_answers(backend)
    except QuarkMindError as error:
        yield Finding("Store", "fail", str(error), "Choose another with --home.")
        return
    yield Finding("Store", "ok", f"embedded, in {home}")
    yield judge_disks({"the home": _space(home)})
    yield answers


def judge_disks(disks: dict[str, tuple[int, int]]) -> Finding:
    """Each is given with its total and its free bytes."""
    if not disks:
        return Finding("Disk", "note", "neither Kafka nor Redis tells its free space")
    told = ", ".join(f"{free / 1e9:,.1f} GB for {name}" for name, (_, free) in disks.items())
    if full := [name for name, (_, free) in disks.items() if free < _LEAST_FREE]:
        return Finding("Disk", "fail", f"free: {told}", f"Make room for {', '.join(full)}.")
    if low := [name for name, (total, free) in disks.items() if free < _LOW_SHARE * total]:
        return Finding(
            "Disk", "note", f"free: {told}", f"Under a tenth is left for {', '.join(low)}."
        )
    return Finding("Disk", "ok", f"free: {told}")


async def _kafka(deployment: Deployment) -> Finding:
    brokers = await (await deployment.admin()).brokers()
    return Finding("Kafka", "ok", f"{deployment.settings.kafka}, {brokers} broker(s)")


async def _redis(deployment: Deployment) -> Finding:
    store = deployment.store
    problem, told = await unfit(store.redis, store.space), await info(store.redis)
    unsafe = await risks(store.redis)
    if told.get("aof_last_write_status", "ok") != "ok":
        return Finding("Redis", "fail", "it cannot write its append-only file", "Check its disk.")
    if problem and not (unsafe and "maxmemory-policy" in problem):
        raise QuarkMindError(problem)
    if told.get("role", "master") != "master":
        return Finding("Redis", "fail", "it is a replica", "Give the primary's address.")
    if unsafe:
        detail = "its persistence or eviction settings could lose state and repeat records"
        return Finding("Redis", "fail", detail, f"Set in redis.conf: {', '.join(unsafe)}")
    if told.get("used_memory", 0) > _NEARLY_FULL * told.get("maxmemory", 0) > 0:
        return Finding("Redis", "fail", "it is nearly full", "Raise maxmemory.")
    if unsafe is None:
        wanted = ", ".join(f"{name} {value}" for name, value in SAFE_SETTINGS.items())
        return Finding("Redis", "note", "it hides its settings", f"Ask its provider for {wanted}.")
    version = f"{told['redis_version']}, " if "redis_version" in told else ""
    return Finding("Redis", "ok", f"{version}syncs each commit and evicts nothing")


async def _topics(deployment: Deployment) -> Finding:
    count, missing = await deployment.check()
    await refuse_compaction(await deployment.admin(), deployment.settings.prefix)
    if missing:
        fix = "`quarkmind worker` creates them."
        return Finding("Topics", "note", f"{len(missing)} missing", fix)
    return Finding("Topics", "ok", f"{count} partitions each")


async def _replicas(deployment: Deployment) -> Finding:
    admin, settings = await deployment.admin(), deployment.settings
    wanted = settings.replicas or await admin.usual_replicas()
    needed = settings.min_in_sync or max(wanted - 1, 1)
    found = await admin.replicas([t for t in all_topics() if t not in FOREIGN.values()])
    if not found:
        return Finding("Replicas", "ok", f"new topics will have {wanted}, with {needed} in sync")
    configs = await admin.configs(found)
    least = {t: int(configs.get(t, {}).get("min.insync.replicas", 1)) for t in found}

    def some(topics: list[str]) -> str:
        return some_of(topics, 1)

    if few := [t for t, (replicas, _) in found.items() if replicas < wanted]:
        fix = "Add replicas with kafka-reassign-partitions, or set QUARKMIND_REPLICAS."
        return Finding("Replicas", "fail", f"fewer than {wanted} for {some(few)}", fix)
    if lax := [t for t in found if least[t] < needed]:
        detail = f"min.insync.replicas is below {needed} for {some(lax)}, so a write can be lost"
        fix = f"Set min.insync.replicas={needed} with kafka-configs, or set QUARKMIND_MIN_IN_SYNC."
        return Finding("Replicas", "fail", detail, fix)
    if stuck := [t for t, (_, in_sync) in found.items() if in_sync < least[t]]:
        detail = f"too few are in sync to write to {some(stuck)}"
        return Finding("Replicas", "fail", detail, "Start the brokers that are down.")
    if behind := [t for t, (replicas, in_sync) in found.items() if in_sync < replicas]:
        detail = f"some are out of sync for {some(behind)}"
        return Finding("Replicas", "note", detail, "Start the brokers that are down.")
    return Finding("Replicas", "ok", f"{wanted} for each topic, of which {needed} must be in sync")


async def _disks(deployment: Deployment) -> Finding:
    found = sorted(await (await deployment.admin()).disks(), key=lambda disk: -disk.free)
    disks = {f"broker {disk.broker}": (disk.total, disk.free) for disk in found}  # each one's worst
    if urlsplit(deployment.settings.redis_url).hostname in ("localhost", "127.0.0.1", "::1"):
        with suppress(ResponseError, OSError):  # Redis does not tell, so only a local one is seen
            disks["Redis"] = _space(Path((await deployment.store.redis.config_get("dir"))["dir"]))
    return judge_disks(disks)


async def _state(deployment: Deployment) -> Finding:
    shortfall = await find_shortfall(deployment)
    if shortfall.behind:
        detail = f"Redis lacks {shortfall.commits:,} commit(s) that Kafka holds"
        return Finding("State", "fail", detail, "Run `quarkmind state recover`.")
    return Finding("State", "ok", "Redis has every commit that Kafka holds")


async def _workers(deployment: Deployment) -> Finding:
    async with open_backend(deployment.settings) as backend:
        return await check_workers(backend, deployment.settings.prefix)


async def _answers(deployment: Deployment) -> Finding:
    async with open_backend(deployment.settings) as backend:
        return await check_answers(backend)


def _space(folder: Path) -> tuple[int, int]:
    total, _, free = shutil.disk_usage(folder)
    return total, free
