"""`quarkmind status`, `doctor` and `console`: is it working?"""

import json
from typing import Annotated

from typer import Exit, Option

from quarkmind.cli.common.options import ApiBase, Characters, Home, Json, Model, Plugin
from quarkmind.cli.common.store_options import Kafka, Redis, store_to_read

_COLOURS = {"ok": "bold green", "down": "bold red"}
_FINDING_COLOURS = {"ok": "green", "note": "yellow", "fail": "bold red"}


def status(
    kafka: Kafka = None,
    redis: Redis = None,
    plugin: Plugin = None,
    home: Home = None,
    as_json: Json = False,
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


def doctor(
    character: Characters = None,
    kafka: Kafka = None,
    redis: Redis = None,
    plugin: Plugin = None,
    home: Home = None,
    model: Model = None,
    api_base: ApiBase = None,
    as_json: Json = False,
) -> None:
    """Check the store, the model and the Discord token. Exits with 1 if any fails."""
    import asyncio

    from quarkmind.cli.common.screen import Screen
    from quarkmind.runtime.deployment_settings import DeploymentSettings
    from quarkmind.services.operate.doctor import examine
    from quarkmind.streams.sources.files.character_file import read_characters

    settings = DeploymentSettings.with_flags(
        kafka=kafka, redis=redis, home=home, model=model, api_base=api_base
    )

    async def report() -> bool:
        screen, failed = Screen(), False
        async for finding in examine(settings, read_characters(character or [])):
            check, status, detail, fix = finding
            failed |= status == "fail"
            if as_json:
                print(json.dumps(finding._asdict()))
                continue
            screen.line((f"{status:<6}", _FINDING_COLOURS[status]), (f"{check:<9}", "bold"), detail)
            if fix:
                screen.line(" " * 15, (fix, "dim"))
            screen.flush()
        return failed

    if asyncio.run(report()):
        raise Exit(1)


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
    plugin: Plugin = None,
) -> None:
    """Watch it think, in a read-only web page."""
    from quarkmind.cli.common.screen import notify
    from quarkmind.console.server import serve
    from quarkmind.runtime.supervision import run_until_stopped

    settings = store_to_read(home, kafka, redis)
    run_until_stopped(serve(settings, host, port, allow_host or [], lambda m: notify(m, "none")))
