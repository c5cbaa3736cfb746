"""`quarkmind lag`, `table` and `topology`."""

import json
import sys
from collections.abc import Sequence
from typing import Annotated

from typer import Argument, Option

from quarkmind.cli.common.options import Home, Json, Plugin
from quarkmind.cli.common.store_options import Kafka, Key, Redis, store_to_read


def lag(
    wait: Annotated[bool, Option("--wait", help="First wait until nothing is left to do.")] = False,
    kafka: Kafka = None,
    redis: Redis = None,
    plugin: Plugin = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """How far each processor is behind, by topic and partition."""

    from quarkmind.cli.common.screen import notify
    from quarkmind.model.topic import Lag
    from quarkmind.services.backend.opening import with_backend
    from quarkmind.services.backend.protocol import Backend, wait_until_drained

    settings = store_to_read(home, kafka, redis)

    async def measure(backend: Backend) -> list[Lag]:
        if wait:
            await wait_until_drained(backend)
        return await backend.lag()

    rows = with_backend(settings, measure)
    if as_json:
        sys.stdout.writelines(json.dumps(row._asdict()) + "\n" for row in rows)
        return
    # The columns are just those of Kafka's own tool, for the scripts that read them.
    heading = [name.upper().replace("_", "-") for name in Lag._fields[:-1]]
    _print_columns([heading, *([*map(str, row[:-2]), row.consumer_id or "-"] for row in rows)])
    if unsent := {(row.group, row.partition) for row in rows if row.outbox}:
        notify(f"Committed output of {len(unsent)} partition(s) is still on its way to Kafka.")


def table(
    name: Annotated[str | None, Argument(help="Such as chat.needs. Omit it for a list.")] = None,
    key: Key = None,
    kafka: Kafka = None,
    redis: Redis = None,
    plugin: Plugin = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Print a table's rows. In a pipe, they are JSON lines."""

    from quarkmind.cli.common.screen import Screen
    from quarkmind.runtime.topology import choose, known_tables
    from quarkmind.services.backend.entries import summarise
    from quarkmind.services.backend.opening import with_backend
    from quarkmind.services.backend.protocol import Backend
    from quarkmind.services.operate.transfer import row_line

    settings = store_to_read(home, kafka, redis)
    screen = Screen() if sys.stdout.isatty() and not as_json else None

    async def show(backend: Backend) -> None:
        known = sorted({*known_tables(), *await backend.tables()})
        if name is None:
            print(*(json.dumps({"table": t}) if as_json else t for t in known), sep="\n")
            return
        async for row in backend.stored(choose(name, known, "table"), key):
            if screen:
                value = summarise(json.loads(row.payload))
                screen.line((f"{row.key} ", "yellow"), (f"{row.name}  ", "cyan"), value)
                screen.flush()
            else:
                sys.stdout.buffer.write(row_line(row))

    with_backend(settings, show)


def topology(
    mermaid: Annotated[bool, Option("--mermaid", help="Draw it as a Mermaid flowchart.")] = False,
    kafka: Kafka = None,
    redis: Redis = None,
    plugin: Plugin = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Each processor's topics, tables and operators. It is the same in both modes."""
    from quarkmind.runtime.topology import as_mermaid, as_text, wiring

    lines = map(json.dumps, wiring()) if as_json else as_mermaid() if mermaid else as_text()
    print(*lines, sep="\n")


def _print_columns(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
