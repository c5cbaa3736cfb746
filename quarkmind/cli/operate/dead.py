"""`quarkmind dead`."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from quarkmind.cli.common.options import Home, Json, Plugin
from quarkmind.cli.common.store_options import Kafka, Redis, store_to_read

app = Typer(help="Records that could not be processed.", no_args_is_help=True)


@app.command("list")
def list_(
    everything: Annotated[bool, Option("--all", help="Also those that were handled.")] = False,
    kafka: Kafka = None,
    redis: Redis = None,
    plugin: Plugin = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """List the open dead letters, with their causes. `--json` adds the records."""
    from quarkmind.cli.common.screen import Screen, notify
    from quarkmind.services.backend.opening import with_backend
    from quarkmind.services.operate.dead_letters import read_letters

    letters, screen = with_backend(store_to_read(home, kafka, redis), read_letters), Screen()
    letters = [letter for letter in letters if everything or not letter.handled]
    for letter in letters:
        entry, value = letter.entry, letter.value
        if as_json:
            line = {"topic": entry.topic, "key": entry.key, "timestamp": value.at}
            place = {"partition": entry.partition, "offset": entry.offset}
            more = {"id": letter.id, "status": letter.status, "value": value.model_dump()}
            print(json.dumps(line | place | more))
            continue
        when = datetime.fromtimestamp(entry.written // 1000, UTC).strftime("%Y-%m-%d %H:%M:%SZ")
        source = f"{value.topic} {value.key[:40] or '(no key)'}  "
        heading = f"{when}  {letter.status:<10}"
        screen.line((f"{letter.id:<9} ", "bold"), heading, (source, "cyan"), value.cause[:300])
    screen.flush()
    if not letters:
        notify("No dead letters." if everything else "No dead letter is open.")


@app.command()
def retry(
    ids: Annotated[list[str] | None, Argument(help="By default, all that are open.")] = None,
    value: Annotated[
        Path | None, Option(metavar="FILE", help="The mended record of one letter, as JSON.")
    ] = None,
    kafka: Kafka = None,
    redis: Redis = None,
    plugin: Plugin = None,
    home: Home = None,
) -> None:
    """Send letters back to their topics, once. Exits with 1 if some must be mended first."""
    from quarkmind.cli.common.screen import notify
    from quarkmind.model.errors import InputError
    from quarkmind.model.wording import plural
    from quarkmind.services.backend.opening import with_backend
    from quarkmind.services.backend.protocol import Backend
    from quarkmind.services.operate import dead_letters
    from quarkmind.streams.sources.files.record_lines import read_record

    if value and len(ids or ()) != 1:
        raise InputError("--value", "name the one letter that it mends")
    mended = read_record(value) if value else None

    async def run(backend: Backend) -> int:
        letters, records = await dead_letters.read_letters(backend), []
        chosen = dead_letters.choose_letters(letters, ids or ())
        for letter in chosen:
            try:
                records.append((letter, letter.record(mended)))
            except InputError as error:
                if value:
                    raise InputError(value, str(error)) from None
                notify(f"Skipped {error}", "red")
        await dead_letters.retry(backend, records)
        await dead_letters.drop_expired_marks(backend, letters)
        notify(f"Retried {plural(len(records), 'letter')}.")
        return len(chosen) - len(records)

    if left := with_backend(store_to_read(home, kafka, redis), run):
        notify(f"{left} still open. Use `dead retry ID --value FILE`, or `dead dismiss ID`.")
        raise Exit(1)


@app.command()
def dismiss(
    ids: Annotated[list[str], Argument(help="From `dead list`.")],
    kafka: Kafka = None,
    redis: Redis = None,
    plugin: Plugin = None,
    home: Home = None,
) -> None:
    """Mark letters as handled, and send nothing."""
    from quarkmind.cli.common.screen import notify
    from quarkmind.model.wording import plural
    from quarkmind.services.backend.opening import with_backend
    from quarkmind.services.backend.protocol import Backend
    from quarkmind.services.operate import dead_letters

    async def run(backend: Backend) -> None:
        letters = await dead_letters.read_letters(backend)
        for letter in (chosen := dead_letters.choose_letters(letters, ids)):
            await dead_letters.mark(backend, letter, "dismissed")
        await dead_letters.drop_expired_marks(backend, letters)
        notify(f"Dismissed {plural(len(chosen), 'letter')}.")

    with_backend(store_to_read(home, kafka, redis), run)
