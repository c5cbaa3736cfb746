"""The job as an ordinary Faust agent, with an in-memory table and its changelog. At least once."""

import gc
import os

import faust
from faust.transport.producer import ProducerBuffer

from benchmarks.side_by_side.job import OUTPUTS, Job

PREFIX = os.environ["QUARKMIND_PREFIX"]

ProducerBuffer.max_messages = 10_000  # at its default of 100, the changelog stalls the agent

app = faust.App(
    f"{PREFIX}quarkmind-chat",
    broker=f"kafka://{os.environ['QUARKMIND_KAFKA']}",
    topic_partitions=int(os.environ["QUARKMIND_PARTITIONS"]),
    topic_disable_leader=True,
    key_serializer="raw",
    value_serializer="raw",
    broker_max_poll_records=1000,
    cython_optimizations=True,
    producer_linger=float(os.environ.get("QUARKMIND_BENCH_LINGER", 0.1)),
    producer_max_batch_size=256_000,
    table_standby_replicas=0,
    stream_recovery_delay=0,
    web_enabled=False,
)
events = app.topic(f"{PREFIX}chat.events")
topics = {name: app.topic(PREFIX + name) for name in OUTPUTS}
rows = app.Table("rows", key_type=bytes, value_type=bytes)


class Store:
    """Keeps the parsed form beside the table's bytes, so that a read parses nothing."""

    parsed = {}

    def __init__(self, server):
        self._server = server

    def get(self, name, kind):
        key = self._server + name.encode()
        stored = rows.get(key)
        seen, value = self.parsed.get(key, (None, None))
        return value if stored is seen else kind.loads(stored)

    def set(self, name, kind, value):
        key = self._server + name.encode()
        rows[key] = stored = kind.dumps(value)
        if not kind.bulky:
            self.parsed[key] = stored, value


@app.agent(events)
async def chat(stream):
    job = Job()
    async for server, payload in stream.items():
        for topic, output in job.run_uncached(payload, Store(server)):
            await topics[topic].send(key=server, value=output)


if __name__ == "__main__":
    gc.freeze()  # as the worker does
    gc.set_threshold(50_000)
    app.main()
