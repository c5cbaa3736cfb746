"""`quarkmind status`."""

import json

from typer import Exit

from quarkmind.cli.common.deployment_options import Kafka, Redis, store_to_read
from quarkmind.cli.common.options import Home, Json

_COLOURS = {"ok": "bold green", "down": "bold red"}


def status(
    kafka: Kafka = None, redis: Redis = None, home: Home = None, as_json: Json = False
) -> None:
    """Whether it is working, in one line. Exits with 1 unless it is."""
    from contextlib import aclosing

    from quarkmind.cli.common.screen import Screen
    from quarkmind.services.backend.opening import with_backend
    from quarkmind.services.backend.protocol import Backend
    from quarkmind.services.operate.status import Status, StatusReader

    settings = store_to_read(home, kafka, redis)

    async def read(backend: Backend) -> Status:
        async with aclosing(StatusReader(backend, settings)) as reader:
            return await reader.read()

    found = with_backend(settings, read)
    if as_json:
        print(json.dumps({"level": found.level, "title": found.title, "text": found.text}))
    else:
        screen = Screen()
        screen.line((f"{found.title}. ", _COLOURS.get(found.level, "bold yellow")), found.text)
        screen.flush()
    if found.level != "ok":
        raise Exit(1)
