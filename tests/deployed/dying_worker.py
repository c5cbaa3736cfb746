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
    "before-trim": (Lease, "trim"),
    "before-tick": (Ticker, "_tick"),
}

if __name__ == "__main__":
    setattr(*MOMENTS[sys.argv.pop(1)], lambda *_: os.kill(os.getpid(), signal.SIGKILL))
    main()
