"""`python dying_worker.py MOMENT worker ...`: a worker that is killed at a chosen moment."""

import os
import signal
import sys

from quarkmind.cli.main import main
from quarkmind.runtime.kafka.ticker import Ticker
from quarkmind.sinks.kafka.publisher import Publisher
from quarkmind.stores.redis.lease import Lease

MOMENTS = {
    "before-relay": (Publisher, "send"),
    "mid-relay": (Publisher, "send"),
    "before-trim": (Lease, "trim"),
    "before-tick": (Ticker, "_tick"),
}


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


async def send_half_and_die(publisher, records, send=Publisher.send):
    records = list(records)
    await send(publisher, records[: len(records) // 2])
    die()


if __name__ == "__main__":
    moment = sys.argv.pop(1)
    setattr(*MOMENTS[moment], send_half_and_die if moment == "mid-relay" else die)
    main()
