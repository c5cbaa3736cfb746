"""The windows job on Bytewax. Its Kafka output is at least once, with recovery or without."""

import gc
import os
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import orjson
from bytewax import operators as op
from bytewax.connectors.kafka import KafkaSink, KafkaSinkMessage, KafkaSource
from bytewax.dataflow import Dataflow
from bytewax.operators.windowing import EventClock, TumblingWindower, fold_window
from bytewax.recovery import RecoveryConfig, init_db_dir
from bytewax.run import cli_main

EPOCH = datetime.fromtimestamp(0, UTC)


def add(tally, bid):
    return tally[0] + 1, max(tally[1], bid["price"])


def merge(one, other):
    return one[0] + other[0], max(one[1], other[1])


def report(closed):
    key, (number, (count, highest)) = closed
    result = {"at": (number + 1) * 10_000, "count": count, "highest": highest}
    return KafkaSinkMessage(key.encode(), orjson.dumps(result))


prefix, brokers = os.environ["QUARKMIND_PREFIX"], [os.environ["QUARKMIND_KAFKA"]]
flow = Dataflow("auctions")
messages = op.input("read", flow, KafkaSource(brokers, [f"{prefix}bids"]))
bids = op.map("parse", messages, lambda one: (one.key.decode(), orjson.loads(one.value)))
# With a clock that stands still, only the bids' own times close a window.
clock = EventClock(
    lambda bid: datetime.fromtimestamp(bid["at"] / 1000, UTC),
    timedelta(0),
    now_getter=lambda: EPOCH,
    to_system_utc=lambda _: None,
)
windows = TumblingWindower(timedelta(seconds=10), EPOCH)
tallies = fold_window("tally", bids, clock, windows, lambda: (0, 0), add, merge, ordered=False)
op.output("write", op.map("report", tallies.down, report), KafkaSink(brokers, f"{prefix}results"))

gc.freeze()  # as the worker does
gc.set_threshold(50_000)
if "--recovery" in sys.argv:
    init_db_dir(Path(), 1)
    cli_main(flow, epoch_interval=timedelta(seconds=1), recovery_config=RecoveryConfig(Path()))
else:
    cli_main(flow)
