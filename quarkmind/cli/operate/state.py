"""`quarkmind state`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from quarkmind.cli.common.options import Home, Plugin
from quarkmind.cli.common.store_options import Kafka, Partitions, Redis, store_to_read

app = Typer(help="Back up, recover, move and repartition all state.", no_args_is_help=True)

Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask first.")]


@app.command("export")
def export_(
    file: Annotated[Path, Argument(help="The file to write.")],
    drain: Annotated[
        bool, Option("--drain", help="First wait until nothing is left to do.")
    ] = False,
    kafka: Kafka = None,
    redis: Redis = None,
    plugin: Plugin = None,
    home: Home = None,
) -> None:
    """Write every table to a file."""

    from quarkmind.cli.common.screen import notify
    from quarkmind.model.wording import plural
    from quarkmind.services.backend.opening import with_backend
    from quarkmind.services.backend.protocol import Backend, is_drained, wait_until_drained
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
    plugin: Plugin = None,
    partitions: Partitions = None,
    home: Home = None,
) -> None:
    """Take in an exported file, whatever store or partition count it came from."""

    from quarkmind.cli.common.screen import notify
    from quarkmind.model.wording import plural
    from quarkmind.runtime.deployment_settings import DeploymentSettings
    from quarkmind.services.backend.opening import with_backend
    from quarkmind.services.operate.transfer import import_state

    settings = DeploymentSettings.with_flags(
        kafka=kafka, redis=redis, partitions=partitions, home=home
    )
    rows, keys = with_backend(settings, lambda backend: import_state(backend, file, replace))
    notify(f"Imported {plural(rows, 'row')} of {plural(keys, 'key')}.")


@app.command()
def backup(
    folder: Annotated[Path, Argument(help="A new folder, which will be a home of its own.")],
    home: Home = None,
) -> None:
    """Copy an embedded home as it is at one moment, while it runs."""
    from quarkmind.cli.common.screen import notify
    from quarkmind.model.errors import InputError
    from quarkmind.runtime.deployment_settings import DeploymentSettings
    from quarkmind.services.chat.restoring import copy_home

    settings = DeploymentSettings.with_flags(home=home)
    if settings.deployed and not home:
        raise InputError("--home", "this copies an embedded home; for a deployment, copy Redis")
    size, replaced = copy_home(settings.lasting_home, folder)
    notify(f"Copied {size / 1e6:,.1f} MB to {folder}. To restore, give it as --home.")
    if replaced:
        notify(f"It has the opt-outs, erasures and orders that {replaced} has had since.")
        notify("Delete that once the bot runs: it keeps words that are erased from now on.")


@app.command()
def recover(
    yes: Yes = False,
    kafka: Kafka = None,
    redis: Redis = None,
    plugin: Plugin = None,
    home: Home = None,
) -> None:
    """Go on after Redis lost or rolled back its data, by catching up from Kafka."""
    import asyncio
    from contextlib import aclosing

    from quarkmind.cli.common.screen import notify
    from quarkmind.model.errors import InputError
    from quarkmind.model.wording import plural
    from quarkmind.runtime.deployment_settings import DeploymentSettings
    from quarkmind.runtime.kafka.deployment import Deployment
    from quarkmind.runtime.kafka.outages import explained
    from quarkmind.services.backend.opening import open_backend
    from quarkmind.services.operate import recovering

    settings = DeploymentSettings.with_flags(kafka=kafka, redis=redis, home=home, accept_loss=True)
    if not settings.deployed:
        raise InputError("--kafka and --redis", "a home needs no recovery; it commits as one file")

    async def run(deployment: Deployment) -> None:
        shortfall = await recovering.find_shortfall(deployment)
        if unloaded := await recovering.unloaded_roles(deployment):
            advice = "Give --plugin FILE.py, or their workers catch up when they start."
            notify(f"This leaves out {', '.join(unloaded)}. {advice}", "yellow")
        if not shortfall.behind:
            if unloaded and shortfall.emptied:
                raise InputError("--plugin", "Redis is empty, and only a plug-in has done work")
            if side_tables := await deployment.side_tables():
                await side_tables.catch_up()
            notify("Redis has every commit that Kafka holds. There is nothing to recover.")
            return
        lacking = plural(shortfall.commits, "commit")
        state = "is empty, and lacks" if shortfall.emptied else "lacks"
        notify(f"Redis {state} {lacking} in {plural(len(shortfall.behind), 'partition')}.")
        if shortfall.lost:
            lost = ", ".join(f"{count:,} of {topic}" for topic, count in shortfall.lost.items())
            notify(f"Beyond retention, and lost with what came of them: {lost}.", "yellow")
        else:
            notify("Nothing that is needed is beyond retention.")
        if not (yes or await _agrees("Catch up from Kafka?")):
            return
        results = [result async for result in recovering.recover(deployment, shortfall)]
        records, resent = sum(r.records for r in results), sum(r.resent for r in results)
        notify(
            f"Caught up on {plural(records, 'record')}, erasures among them, and began a new "
            f"generation. {plural(resent, 'output')} had never reached Kafka, and will now."
        )
        async with open_backend(settings) as backend:
            if again := await recovering.erase_again(backend, shortfall):
                notify(f"Sent {plural(again, 'erasure')} again, for the workers to apply.")
        if not shortfall.lost and not all(result.exact for result in results):
            notify("The rows may differ in detail, as after an import or a change of release.")

    async def connected() -> None:
        async with aclosing(Deployment(settings)) as deployment:
            await run(deployment)

    with explained(settings):
        asyncio.run(connected())


@app.command()
def repartition(
    count: Annotated[int, Argument(metavar="N", help="The new count.")],
    yes: Yes = False,
    kafka: Kafka = None,
    redis: Redis = None,
    plugin: Plugin = None,
    home: Home = None,
) -> None:
    """Grow to N partitions, beside running workers. If it is cut short, run it again."""
    from contextlib import aclosing

    from quarkmind.cli.common.screen import notify
    from quarkmind.model.errors import InputError
    from quarkmind.runtime.deployment_settings import MOST_PARTITIONS, DeploymentSettings
    from quarkmind.runtime.kafka.deployment import Deployment
    from quarkmind.services.backend.opening import with_backend
    from quarkmind.services.backend.protocol import Backend
    from quarkmind.services.operate.repartitioning import grow, present_count

    given = DeploymentSettings.with_flags(kafka=kafka, redis=redis, home=home)
    settings = given.model_copy(update={"partitions": None})
    if not settings.deployed:
        raise InputError("--kafka and --redis", "a home has no partitions")
    if count > MOST_PARTITIONS:
        raise InputError(count, f"the most is {MOST_PARTITIONS:,} partitions")

    async def run(backend: Backend) -> None:
        async with aclosing(Deployment(settings)) as deployment:
            present = await present_count(deployment, backend, count)
            question = f"Grow from {present} to {count} partitions? It cannot be undone."
            if count > present and not (yes or await _agrees(question)):
                return
            idle = await grow(deployment, backend, present, count, notify)
        notify(f"The deployment has {count} partitions.")
        if idle:
            notify(f"No worker runs {', '.join(idle)}. Their keys move when one starts.")

    with_backend(settings, run)


async def _agrees(question: str) -> bool:
    import asyncio
    import sys

    from quarkmind.cli.common.screen import notify

    notify(f"{question} [y/n]", "bold")
    if (await asyncio.to_thread(sys.stdin.readline)).strip().lower() in ("y", "yes"):
        return True
    notify("Nothing was changed.")
    return False
