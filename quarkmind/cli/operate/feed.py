"""`quarkmind feed`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from quarkmind.cli.common.options import AsAuthor, Characters, Dates, Home, Json, Plugin
from quarkmind.cli.common.store_options import Kafka, Partitions, Redis
from quarkmind.cli.game.options import Player

if TYPE_CHECKING:
    from quarkmind.model.topic import Envelope
    from quarkmind.runtime.deployment_settings import DeploymentSettings


def feed(
    files: Annotated[
        list[Path], Argument(help="Chat exports or folders of them, replays, or tapped lines.")
    ],
    character: Characters = None,
    as_author: AsAuthor = None,
    player: Player = None,
    dates: Dates = None,
    verbatim: Annotated[
        bool, Option("--verbatim", help="Publish tapped lines as they are, even to live keys.")
    ] = False,
    kafka: Kafka = None,
    redis: Redis = None,
    plugin: Plugin = None,
    partitions: Partitions = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Publish files to Kafka or to a home, with the ticks that close their windows."""
    from quarkmind.cli.common.screen import notify, print_json
    from quarkmind.model.errors import InputError
    from quarkmind.model.wording import plural
    from quarkmind.runtime.deployment_settings import DeploymentSettings
    from quarkmind.services.backend.opening import with_backend
    from quarkmind.services.chat.forgetting import read_erasures, without_the_forgotten
    from quarkmind.services.knowledge.publishing import pages_for_history, read_documents
    from quarkmind.services.operate.feeding import read_feed
    from quarkmind.streams.sources.files.character_file import read_characters

    settings = DeploymentSettings.with_flags(
        kafka=kafka, redis=redis, partitions=partitions, home=home
    )
    counts: Counter[str] = Counter()

    def counted(envelopes: Iterable["Envelope"]) -> Iterator["Envelope"]:
        for envelope in envelopes:
            counts[envelope.topic.name] += 1
            if as_json:
                print_json([envelope])
            yield envelope

    def skipped(error: InputError) -> None:
        notify(f"Skipped {error}", "red")

    cast = read_characters(character or [])
    with read_feed(files, cast, as_author, player, verbatim, dates, skipped) as envelopes:
        if not (settings.kafka or ((settings.home or plugin) and not settings.redis)):
            # The default home is fed only beside `run`.
            raise InputError("--kafka", "give Kafka's HOST:PORT (QUARKMIND_KAFKA), or else --home")
        has_tables = settings.redis or not settings.deployed
        erasures = with_backend(settings, read_erasures)
        documents = with_backend(settings, read_documents) if has_tables else []
        pages = pages_for_history(cast, documents, skipped, embeds_here=not settings.deployed)
        _deliver(settings, counted(chain(pages, without_the_forgotten(erasures, envelopes))))
    parts = [f"{plural(count, 'record')} to {topic}" for topic, count in counts.items()]
    notify(f"Fed {', '.join(parts) or 'nothing'}.")


def _deliver(settings: "DeploymentSettings", envelopes: Iterable["Envelope"]) -> None:
    from contextlib import suppress

    from quarkmind.cli.common.screen import notify
    from quarkmind.model.record import DeadLetter
    from quarkmind.runtime.embedded.lock import HomeInUse
    from quarkmind.runtime.embedded.session import open_replay
    from quarkmind.services.backend.opening import with_backend

    causes: Counter[str] = Counter()

    def note(committed: Iterable["Envelope"]) -> None:
        causes.update(one.value.cause for one in committed if isinstance(one.value, DeadLetter))

    if not settings.deployed:
        at_home = settings.model_copy(update={"home": settings.lasting_home})
        with suppress(HomeInUse), open_replay(at_home, note) as replay:
            replay.run(envelopes)
            for cause, count in causes.most_common(3):
                notify(f"{count:,} became dead letters: {cause}", "red")
            return
    with_backend(settings, lambda backend: backend.publish(envelopes))
