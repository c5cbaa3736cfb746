"""`quarkmind tap`."""

import sys
from typing import Annotated

from typer import Argument, Option

from quarkmind.cli.common.options import Home, Json, Plugin
from quarkmind.cli.common.store_options import Kafka, Key, Redis, store_to_read


def tap(
    topics: Annotated[
        list[str],
        Argument(help="Topics, such as chat.actions or 'chat.*'; or stages, such as 'chat/*'."),
    ],
    offset: Annotated[
        str,
        Option("-o", "--offset", help="beginning, end, 42, -10, 5:20, @-1h or @-1h:end."),
    ] = "beginning",
    count: Annotated[
        int | None, Option("-n", "--count", min=0, help="Stop after this many records.")
    ] = None,
    partition: Annotated[
        int | None, Option("-p", "--partition", min=0, help="Only this partition.")
    ] = None,
    key: Key = None,
    where: Annotated[
        list[str] | None,
        Option(
            "-w",
            "--where",
            metavar="FIELD=VALUE",
            help="Also !=, ~ and plain words. Can be repeated.",
        ),
    ] = None,
    exit_at_end: Annotated[bool, Option("-e", "--exit", help="Stop at the end.")] = False,
    seconds: Annotated[
        float, Option("--for", metavar="SECONDS", min=1, max=3600, help="How long to tap stages.")
    ] = 60,
    kafka: Kafka = None,
    redis: Redis = None,
    plugin: Plugin = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Follow topics or stages. In a pipe, it prints JSON lines; `feed` takes those of topics."""
    from contextlib import aclosing
    from fnmatch import filter as matching

    from quarkmind.cli.operate.entries import EntryPrinter, parse_span
    from quarkmind.model.chat.topics import EVENTS
    from quarkmind.model.topic import END, WHOLE
    from quarkmind.runtime.topology import TOPICS, choose
    from quarkmind.services.backend.entries import decode
    from quarkmind.services.backend.opening import with_backend
    from quarkmind.services.backend.protocol import Backend
    from quarkmind.services.chat.retractions import Retractions
    from quarkmind.services.operate.conditions import Condition, by_name, learn_names
    from quarkmind.wall_clock import wall_clock

    settings = store_to_read(home, kafka, redis)
    conditions = [Condition(text) for text in where or []]
    if any("/" in name for name in topics):
        from quarkmind.cli.operate.stages import print_stages
        from quarkmind.model.errors import InputError
        from quarkmind.services.operate.stage_taps import tap_on

        if exit_at_end or offset not in ("beginning", "end") or partition is not None:
            raise InputError("-e, -o and -p", "a stage keeps nothing, so it is tapped from now on")
        stages, lines = tap_on(topics, key), as_json or not sys.stdout.isatty()
        with_backend(settings, lambda b: print_stages(b, stages, seconds, count, conditions, lines))
        return
    names = {name for t in topics for name in matching(TOPICS, t) or [choose(t, TOPICS, "topic")]}
    span = parse_span(offset, wall_clock())
    span = span._replace(stop=span.stop or (END if exit_at_end else None))

    async def follow(backend: Backend) -> None:
        left, show = count, EntryPrinter(as_json or not sys.stdout.isatty(), conditions)
        learners = by_name(conditions, names)
        await learn_names(backend, learners, WHOLE, key)
        # While it follows, new messages bring new names.
        read = names | {EVENTS.name} if learners and not span.stop else names
        entries = Retractions(backend).read(sorted(read), span, key=key, partition=partition)
        async with aclosing(entries) as found:
            while left != 0 and (entry := await anext(found, None)):
                for condition in learners if entry.topic == EVENTS.name else ():
                    condition.learn(decode(entry.payload))
                if entry.topic in names and show(entry) and left:
                    left -= 1

    with_backend(settings, follow)
