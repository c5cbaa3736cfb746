"""A deployment that lasts for one run, and the processes that are measured on it."""

import asyncio
import hashlib
import os
import secrets
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import (
    GroupCoordinatorNotAvailableError,
    GroupLoadInProgressError,
    NotCoordinatorError,
)

from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.services.backend.opening import open_backend
from quarkmind.stores.redis.tables import RedisStore

ROOT = Path(__file__).parents[1]
WORKER = [sys.executable, "-m", "quarkmind", "worker"]


@asynccontextmanager
async def open_rig(partitions=4):
    settings = DeploymentSettings(prefix=f"bench{secrets.token_hex(3)}.", partitions=partitions)
    async with AsyncExitStack() as stack:
        client = settings.kafka_client()
        admin = AIOKafkaAdminClient(**client)
        await admin.start()
        stack.push_async_callback(admin.close)
        store = RedisStore(settings.redis_url, settings.prefix)
        stack.push_async_callback(store.aclose)
        stack.push_async_callback(_remove, settings.prefix, admin, store.redis)
        backend = await stack.enter_async_context(open_backend(settings))
        await backend.publish([])  # creates the topics
        watcher = await stack.enter_async_context(AIOKafkaConsumer(**client))
        yield Rig(settings, backend, store, admin, watcher, stack)


class Rig:
    def __init__(self, settings, backend, store, admin, watcher, stack):
        self.settings, self.backend, self.store, self.processes = settings, backend, store, []
        self._admin, self._watcher, self._stack = admin, watcher, stack
        self._services = _local_services(settings)

    def start(self, command, **settings):
        """It runs in an empty folder, and ends with the rig."""
        variables = {
            "QUARKMIND_PREFIX": self.settings.prefix,
            "QUARKMIND_PARTITIONS": str(self.settings.partitions),
            "QUARKMIND_LOG_LEVEL": "warning",
            "QUARKMIND_SESSION_TIMEOUT": "60",  # a race suspends it
            "QUARKMIND_MAX_SKEW": "1e10",  # the traffic is dated 2100
            "PYTHONPATH": str(ROOT),
        } | {f"QUARKMIND_{name.upper()}": str(value) for name, value in settings.items()}
        folder = self._stack.enter_context(tempfile.TemporaryDirectory())
        process = psutil.Popen(command, env=os.environ | variables, cwd=folder, stdout=sys.stderr)
        self._stack.callback(process.wait)
        self._stack.callback(lambda: process.poll() is None and process.kill())
        self.processes.append(process)

    async def create_topics(self, *names):
        prefix, count = self.settings.prefix, self.settings.partitions
        await self._admin.create_topics([NewTopic(prefix + name, count, 1) for name in names])
        for name in names:
            await self.written(name)  # which waits until the broker has it

    def reading(self):
        """Seconds so far: on the clock, on the processes' CPU, and on the services'."""
        if any(process.poll() is not None for process in self.processes):
            sys.exit("A measured process has exited.")
        # With their children, as Redis forks to rewrite its append-only file.
        spent = {name: sum(process.cpu_times()[:4]) for name, process in self._services.items()}
        own = sum(sum(process.cpu_times()[:2]) for process in self.processes)
        return {"wall": time.monotonic(), "cpu": own} | spent

    def megabytes(self):
        return max(process.memory_info().rss for process in self.processes) / 1e6

    async def written(self, topic):
        """Counts what open transactions hold too, so that nobody waits for a commit interval."""
        name = self.settings.prefix + topic
        places = [TopicPartition(name, n) for n in range(self.settings.partitions)]
        return sum((await self._watcher.end_offsets(places)).values())

    async def committed(self, topic, role):
        try:
            offsets = await self._admin.list_consumer_group_offsets(self.settings.group(role))
        except (GroupCoordinatorNotAvailableError, GroupLoadInProgressError, NotCoordinatorError):
            return 0  # on a new broker
        name = self.settings.prefix + topic
        return sum(at.offset for place, at in offsets.items() if place.topic == name)

    async def follow(self, count, total, began=None):
        """Time `count()` up to `total`: from a reading, or else from its first rise."""
        first, peak = began and (0, began), 0.0
        while True:
            done, now, peak = await count(), self.reading(), max(peak, self.megabytes())
            if done >= total:
                break
            first = first or (done and (done, now))
            await asyncio.sleep(0.025)
        if not first:
            sys.exit("The backlog is too small to time.")
        records, spent = total - first[0], {name: now[name] - first[1][name] for name in now}
        return {
            "records_a_second": round(records / spent.pop("wall")),
            **{f"{name}_us": round(seconds / records * 1e6, 1) for name, seconds in spent.items()},
            "peak_mb": round(peak),
            "redis_mb": round((await self.store.redis.info("memory"))["used_memory"] / 1e6),
        }

    async def fingerprint(self, topics):
        """For each topic, its count and a hash of every key's records in their order."""
        keys, counts = defaultdict(hashlib.sha256), dict.fromkeys(topics, 0)
        async for entry in self.backend.read(topics):
            keys[entry.topic, entry.key].update(entry.payload)
            counts[entry.topic] += 1
        whole = {topic: hashlib.sha256() for topic in topics}
        for (topic, key), digest in sorted(keys.items()):
            whole[topic].update(key.encode() + digest.digest())
        return {topic: [counts[topic], whole[topic].hexdigest()[:16]] for topic in topics}


def _local_services(settings):
    """The services' processes, where they are this user's and on this machine."""
    ports = {
        int(settings.kafka.rpartition(":")[2]): "kafka_cpu",
        urlsplit(settings.redis_url).port: "redis_cpu",
    }
    try:
        listening = [c for c in psutil.net_connections() if c.status == "LISTEN" and c.pid]
    except psutil.AccessDenied:
        return {}
    return {ports[c.laddr.port]: psutil.Process(c.pid) for c in listening if c.laddr.port in ports}


async def _remove(prefix, admin, redis):
    await admin.delete_topics([t for t in await admin.list_topics() if prefix in t])
    if keys := await redis.keys(f"{prefix}*"):
        await redis.unlink(*keys)
