"""The job on Quix Streams: exactly-once, with its RocksDB state and changelog topics."""

import argparse
import gc
import os
from operator import itemgetter

from quixstreams import Application
from quixstreams.sinks import BaseSink

from benchmarks.side_by_side.job import OUTPUTS, Job, Session


class Store:
    """Bytes in and out, which spares the state's own JSON step."""

    def __init__(self, state):
        self._state = state

    def get(self, name, kind):
        stored = self._state.get_bytes(name)
        return stored and kind.loads(stored)

    def set(self, name, kind, value):
        self._state.set_bytes(name, kind.dumps(value))


class WriteBackCache(BaseSink):
    """Keeps every server's rows parsed, with no bound, and stores the changed ones at a checkpoint.

    A checkpoint flushes its sinks before it writes the changelog, so they are in its transaction.
    With more than one process, it would also have to forget the partitions that it loses.
    """

    def __init__(self, job):
        super().__init__()
        self._job, self._sessions, self._changed = job, {}, {}

    def run(self, payload, key, _at, _headers, state):
        if (session := self._changed.get(key)) is None:
            session = self._changed[key] = self._sessions.setdefault(key, Session(None))
            session.store = Store(state)  # a state is good until the next checkpoint
        return self._job.run(payload, session)

    def add(self, *_, **__):
        """It is a sink only to be flushed."""

    def flush(self):
        while self._changed:
            self._changed.popitem()[1].write_back()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cached", action="store_true")
    parser.add_argument("--commit-interval", type=float, default=5, help="seconds")
    options = parser.parse_args()
    prefix = os.environ["QUARKMIND_PREFIX"]
    app = Application(
        broker_address=os.environ["QUARKMIND_KAFKA"],
        consumer_group=f"{prefix}quarkmind-chat",
        auto_offset_reset="earliest",
        processing_guarantee="exactly-once",
        commit_interval=options.commit_interval,
        producer_extra_config={"linger.ms": 100, "batch.size": 1_000_000},  # a commit flushes
        consumer_poll_timeout=min(options.commit_interval, 1),
        state_dir="state",
        loglevel="WARNING",
    )
    events = app.topic(f"{prefix}chat.events", value_deserializer="bytes")
    topics = {name: app.topic(prefix + name, value_serializer="bytes") for name in OUTPUTS}
    job = Job()

    messages = app.dataframe(events)
    if options.cached:
        cache = WriteBackCache(job)
        app._sink_manager.register(cache)  # `sink` would cost a branch, and a copy of each record
        outputs = messages.apply(cache.run, stateful=True, metadata=True, expand=True)
    else:
        outputs = messages.apply(
            lambda payload, state: job.run_uncached(payload, Store(state)),
            stateful=True,
            expand=True,
        )
    # Branches would copy every value, so the topic's name rides in the headers as far as the sink.
    outputs = outputs.set_headers(lambda output, *_: [("topic", output[0])])
    outputs.apply(itemgetter(1)).to_topic(lambda _value, _key, _at, headers: topics[headers[0][1]])

    gc.freeze()  # as the worker does
    gc.set_threshold(50_000)
    app.run()


if __name__ == "__main__":
    main()
