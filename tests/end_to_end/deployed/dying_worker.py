"""`python dying_worker.py MOMENT worker ...`: a command that is killed at a chosen moment."""

import os
import signal
import sys
from pkgutil import resolve_name

from quarkmind.cli.common.options import use_plugin
from quarkmind.cli.main import main
from quarkmind.sinks.kafka.publisher import Publisher

MOMENTS = {
    "before-relay": ("sinks.kafka.publisher:Publisher", "send"),
    "mid-relay": ("sinks.kafka.publisher:Publisher", "send"),
    "before-trim": ("stores.redis.lease:Lease", "trim"),
    "before-tick": ("runtime.kafka.ticker:Ticker", "_tick"),
    "mid-release": ("runtime.kafka.handover:Handover", "finish"),
    "before-topics-grow": ("sinks.kafka.admin:Admin", "grow"),
    "before-redis-grows": ("stores.redis.tables:RedisStore", "grow"),
}


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


async def send_half_and_die(publisher, records, send=Publisher.send):
    records = list(records)
    await send(publisher, records[: len(records) // 2])
    die()


if __name__ == "__main__":
    moment = sys.argv.pop(1)
    if "--plugin" in sys.argv:
        use_plugin(sys.argv[sys.argv.index("--plugin") + 1])
    owner, method = MOMENTS[moment]
    fault = send_half_and_die if moment == "mid-relay" else die
    setattr(resolve_name(f"quarkmind.{owner}"), method, fault)
    main()
