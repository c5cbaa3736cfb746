"""`quarkmind doctor`."""

import json

from typer import Exit

from quarkmind.cli.common.deployment_options import Kafka, Redis
from quarkmind.cli.common.options import ApiBase, Characters, Home, Json, Model

_COLOURS = {"ok": "green", "note": "yellow", "fail": "bold red"}


def doctor(
    character: Characters = None,
    kafka: Kafka = None,
    redis: Redis = None,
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
            screen.line((f"{status:<6}", _COLOURS[status]), (f"{check:<9}", "bold"), detail)
            if fix:
                screen.line(" " * 15, (fix, "dim"))
            screen.flush()
        return failed

    if asyncio.run(report()):
        raise Exit(1)
