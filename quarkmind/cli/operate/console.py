"""`quarkmind console`."""

from typing import Annotated

from typer import Option

from quarkmind.cli.common.deployment_options import Kafka, Redis, store_to_read
from quarkmind.cli.common.options import Home


def console(
    host: Annotated[
        str, Option(help="Any address but loopback needs QUARKMIND_CONSOLE_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = 8765,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A host name that it is reached by.")
    ] = None,
    home: Home = None,
    kafka: Kafka = None,
    redis: Redis = None,
) -> None:
    """Watch it think, in a read-only web page."""
    from quarkmind.cli.common.screen import notify
    from quarkmind.console.server import serve
    from quarkmind.runtime.supervision import run_until_stopped

    settings = store_to_read(home, kafka, redis)
    run_until_stopped(serve(settings, host, port, allow_host or [], lambda m: notify(m, "none")))
