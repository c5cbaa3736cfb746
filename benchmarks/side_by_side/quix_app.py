"""The job on Quix Streams: exactly-once, with its RocksDB state and changelog topics."""

import gc
import os
from operator import itemgetter

from quixstreams import Application

from benchmarks.side_by_side.job import OUTPUTS, Job


class Store:
    """Bytes in and out, which spares the state's own JSON step."""

    def __init__(self, state):
        self._state = state

    def get(self, name, kind):
        stored = self._state.get_bytes(name)
        return stored and kind.loads(stored)

    def set(self, name, kind, value):
        self._state.set_bytes(name, kind.dumps(value))


def main():
    prefix = os.environ["QUARKMIND_PREFIX"]
    app = Application(
        broker_address=os.environ["QUARKMIND_KAFKA"],
        consumer_group=f"{prefix}quarkmind-chat",
        auto_offset_reset="earliest",
        processing_guarantee="exactly-once",
        commit_interval=5.0,
        producer_extra_config={"linger.ms": 100, "batch.size": 1_000_000},
        state_dir="state",
        loglevel="WARNING",
    )
    events = app.topic(f"{prefix}chat.events", value_deserializer="bytes")
    topics = {name: app.topic(prefix + name, value_serializer="bytes") for name in OUTPUTS}
    job = Job()

    outputs = app.dataframe(events).apply(
        lambda payload, state: job.run(payload, Store(state)), stateful=True, expand=True
    )
    # Branches would copy every value, so the topic's name rides in the headers as far as the sink.
    outputs = outputs.set_headers(lambda output, *_: [("topic", output[0])])
    outputs.apply(itemgetter(1)).to_topic(lambda _value, _key, _at, headers: topics[headers[0][1]])

    gc.freeze()  # as the worker does
    gc.set_threshold(50_000)
    app.run()


if __name__ == "__main__":
    main()
