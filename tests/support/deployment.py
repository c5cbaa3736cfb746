"""A deployment of a test's own on real Kafka and Redis, with its workers as real processes."""

import asyncio
import json
import re
import subprocess
import urllib.error
import urllib.request
import uuid
from contextlib import aclosing, contextmanager

import redis
from aiokafka import AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient, NewTopic

from quarkmind.model.topic import WHOLE
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.runtime.kafka.deployment import Deployment as Connections
from quarkmind.services.backend.opening import open_backend
from quarkmind.services.backend.protocol import is_drained
from quarkmind.stores.redis.tables import Progress
from scripts.local_services import Unavailable
from tests.support.cli import COMMAND, environment, quarkmind
from tests.support.needs import missing_service
from tests.support.waiting import until


@contextmanager
def needed():
    try:
        yield
    except Unavailable as error:
        missing_service(str(error))


def administer(deployment, change):
    async def run():
        admin = AIOKafkaAdminClient(bootstrap_servers=deployment.settings.kafka)
        await admin.start()
        await change(admin)
        await admin.close()

    asyncio.run(run())


def create_topic(deployment, name, partitions, **configs):
    topic = NewTopic(deployment.prefix + name, partitions, 1, topic_configs=configs)
    administer(deployment, lambda admin: admin.create_topics([topic]))


def produce(deployment, topic, records, abort=False, **options):
    """As another program would. Each record is a key and a value."""

    async def run():
        hosts = deployment.settings.kafka
        async with AIOKafkaProducer(bootstrap_servers=hosts, **options) as producer:
            if in_transaction := "transactional_id" in options:
                await producer.begin_transaction()
            for key, value in records:
                payload = value if isinstance(value, bytes) else json.dumps(value).encode()
                await producer.send(deployment.prefix + topic, payload, key and key.encode())
            await producer.flush()
            if in_transaction:
                await (producer.abort_transaction if abort else producer.commit_transaction)()

    asyncio.run(run())


def consume(deployment, topic):
    """All that a topic physically holds, as a consumer that knows none of our headers sees it."""

    async def run(connections):
        (count,) = (await (await connections.admin()).partition_counts([topic])).values()
        held = await connections.reader.extents([(topic, n) for n in range(count)])
        return [one for part in (await connections.reader.read(held)).values() for one in part]

    return deployment.connected(run)


def partition_count(deployment, topic):
    async def run(connections):
        return (await (await connections.admin()).partition_counts([topic]))[topic]

    return deployment.connected(run)


class Worker(subprocess.Popen):
    def __init__(self, command, log, variables):
        self._log = log
        with log.open("w") as file:
            super().__init__(command, stderr=file, env=environment(**variables))

    @property
    def log(self):
        return self._log.read_text()

    def get(self, route):
        port = until(lambda: re.search(r'"port": (\d+)', self.log))[1]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            response = direct.open(f"http://127.0.0.1:{port}{route}")
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, response.read().decode()

    def metric(self, name):
        lines = self.get("/metrics")[1].splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name))

    def ready(self):
        until(lambda: self.poll() is not None or self.get("/ready")[0] == 200)
        assert self.poll() is None, self.log
        return self

    def stop(self):
        self.terminate()
        assert self.wait(60) == 0, self.log

    def refused(self, *words):
        assert self.wait(90) == 2, self.log
        assert "Traceback" not in self.log
        for word in words:
            assert word in self.log.splitlines()[-1]


class System:
    """What a test can do in either mode. `fields` are settings."""

    def __init__(self, **fields):
        self.fields = fields
        self.settings = DeploymentSettings(**fields)

    def variables(self, **more):
        return {f"QUARKMIND_{k.upper()}": str(v) for k, v in (self.fields | more).items()}

    def run(self, *words, **more):
        return quarkmind(*words, **self.variables(**more))

    def ask(self, question):
        async def ask():
            async with open_backend(self.settings) as backend:
                answer = question(backend)
                return [x async for x in answer] if hasattr(answer, "asend") else await answer

        return asyncio.run(ask())

    def publish(self, envelopes):
        self.ask(lambda backend: backend.publish(envelopes))

    def read(self, *topics, span=WHOLE, **filters):
        return self.ask(lambda backend: backend.read(topics, span, **filters))

    def values(self, topic):
        """By key, in order."""
        found = {}
        for entry in self.read(topic):
            found.setdefault(entry.key, []).append(json.loads(entry.payload))
        return found

    def table(self, name):
        rows = self.ask(lambda backend: backend.stored(name))
        return {(row.key, row.name): json.loads(row.payload) for row in rows}

    def lag(self, topic):
        return sum(row.lag for row in self.ask(lambda b: b.lag()) if row.topic == topic)

    def drain(self):
        until(lambda: self.ask(is_drained))


class Deployment(System):
    def __init__(self, folder, kafka, redis_url, **fields):
        self.prefix = f"test-{uuid.uuid4().hex[:8]}."
        usual = {"prefix": self.prefix, "partitions": 4, "session_timeout": 4, "metrics": "0"}
        super().__init__(kafka=kafka, redis=redis_url, **usual | fields)
        self.redis = redis.Redis.from_url(redis_url)
        self._folder = folder
        self._workers = []

    def worker(self, *words, command=COMMAND, env=None, **more):
        return self.start([*command, "worker", *words], env, **more)

    def start(self, command, env=None, **more):
        log = self._folder / f"{self.prefix}{len(self._workers)}.log"
        self._workers.append(Worker(command, log, self.variables(**more) | (env or {})))
        return self._workers[-1]

    def connected(self, work):
        async def run():
            async with aclosing(Connections(self.settings)) as connections:
                return await work(connections)

        return asyncio.run(run())

    def chat_events_done(self):
        """Straight from Redis, which is quick enough to catch a worker in the act."""
        keys = [
            f"{self.prefix}quarkmind:progress:chat:{n}" for n in range(self.fields["partitions"])
        ]
        found = [Progress.parse(self.redis.hget(key, "position")) for key in keys]
        return sum(progress.offsets.get("chat.events", 0) for progress in found)

    def work_off(self):
        worker = self.worker().ready()
        self.drain()
        worker.stop()

    def delete_topics(self):
        """Every client that starts reads the list of all topics, so leftovers slow later tests."""

        async def delete(admin):
            await admin.delete_topics(
                [t for t in await admin.list_topics() if t.startswith(self.prefix)]
            )

        administer(self, delete)

    def close(self):
        for worker in self._workers:
            worker.kill()
            worker.wait()
            print(worker.log)  # shown if the test has failed
        self.redis.close()
