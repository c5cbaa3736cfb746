"""`quarkmind state`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from quarkmind.cli.common.deployment_options import Kafka, Partitions, Redis, store_to_read
from quarkmind.cli.common.options import Home

app = Typer(help="Move all state between homes and deployments.", no_args_is_help=True)


@app.command("export")
def export_(
    file: Annotated[Path, Argument(help="The file to write.")],
    drain: Annotated[
        bool, Option("--drain", help="First wait until nothing is left to do.")
    ] = False,
    kafka: Kafka = None,
    redis: Redis = None,
    home: Home = None,
) -> None:
    """Write every table to a file."""

    from quarkmind.cli.common.output import plural
    from quarkmind.cli.common.screen import notify
    from quarkmind.services.backend.protocol import (
        Backend,
        is_drained,
        wait_until_drained,
        with_backend,
    )
    from quarkmind.services.operate.transfer import export_state

    settings = store_to_read(home, kafka, redis)

    async def run(backend: Backend) -> None:
        if drain:
            await wait_until_drained(backend)
        elif (settings.kafka or not settings.redis) and not await is_drained(backend):
            notify("Records are still in flight, and are not exported. --drain waits for them.")
        rows, keys = await export_state(backend, file)
        notify(f"Exported {plural(rows, 'row')} of {plural(keys, 'key')} to {file}.")

    with_backend(settings, run)


@app.command("import")
def import_(
    file: Annotated[Path, Argument(help="A file from `state export`.")],
    replace: Annotated[
        bool, Option("--replace", help="Overwrite keys that already have state.")
    ] = False,
    kafka: Kafka = None,
    redis: Redis = None,
    partitions: Partitions = None,
    home: Home = None,
) -> None:
    """Take in an exported file, whatever store or partition count it came from."""

    from quarkmind.cli.common.output import plural
    from quarkmind.cli.common.screen import notify
    from quarkmind.runtime.deployment_settings import DeploymentSettings
    from quarkmind.services.backend.protocol import with_backend
    from quarkmind.services.operate.transfer import import_state

    settings = DeploymentSettings.with_flags(
        kafka=kafka, redis=redis, partitions=partitions, home=home
    )
    rows, keys = with_backend(settings, lambda backend: import_state(backend, file, replace))
    notify(f"Imported {plural(rows, 'row')} of {plural(keys, 'key')}.")
