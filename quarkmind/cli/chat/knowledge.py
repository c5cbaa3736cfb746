"""`quarkmind knowledge`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from quarkmind.cli.common.options import ApiBase, Home, Json
from quarkmind.cli.common.store_options import Kafka, Redis, Server, Who, character_name, in_store

if TYPE_CHECKING:
    from quarkmind.model.knowledge.records import Gap
    from quarkmind.model.table import StoredRow
    from quarkmind.services.backend.protocol import Backend

app = Typer(help="See what a character answers from, and what it lacks.", no_args_is_help=True)


@app.command()
def search(
    query: Annotated[str, Argument(help="A question, as a member would ask it.")],
    character: Annotated[
        str | None,
        Option(metavar="FILE_OR_NAME", help="A file, to search its pages as they are on disk."),
    ] = None,
    limit: Annotated[int, Option(min=1, max=16, metavar="N")] = 5,
    server: Server = None,
    home: Home = None,
    kafka: Kafka = None,
    redis: Redis = None,
    api_base: ApiBase = None,
    as_json: Json = False,
) -> None:
    """Find passages, as the character would."""
    from quarkmind.cli.chat.passages import print_matches, report_skipped
    from quarkmind.model.errors import InputError
    from quarkmind.runtime.deployment_settings import DeploymentSettings
    from quarkmind.services.knowledge import reading
    from quarkmind.streams.sources.files.character_file import read_character

    settings = DeploymentSettings.with_flags(home=home, kafka=kafka, redis=redis, api_base=api_base)
    is_file = character and character.lower().endswith(".toml")
    written = read_character(Path(character or "")) if is_file else None
    if written and not written.has_knowledge:
        raise InputError(character, 'it has no knowledge; add a line like knowledge = ["docs"]')

    async def stored(backend: "Backend") -> tuple[list["StoredRow"], tuple[str, ...] | None]:
        name = written.key if written else character
        return await reading.read_library(backend, name, server, required=not written)

    rows, scopes = (
        ([], None) if written and settings.holds_nothing else in_store(stored, home, kafka, redis)
    )
    matches, coverage = reading.search_copy(settings, rows, written, query, scopes, report_skipped)
    print_matches(query, matches[:limit], coverage, as_json)


@app.command()
def gaps(
    limit: Annotated[int, Option(min=1, metavar="N", help="How many groups to list.")] = 20,
    character: Who = None,
    server: Server = None,
    home: Home = None,
    kafka: Kafka = None,
    redis: Redis = None,
    as_json: Json = False,
) -> None:
    """The questions that it could not answer, the most frequent first."""
    from quarkmind.cli.chat.passages import draw_gaps, gap_json
    from quarkmind.cli.common.screen import Screen
    from quarkmind.model.knowledge.gap_groups import group_gaps
    from quarkmind.services.chat import lookups
    from quarkmind.services.knowledge.reading import read_gaps

    async def read(backend: "Backend") -> list["Gap"]:
        return await read_gaps(
            backend, await lookups.memberships(backend, character_name(character), server)
        )

    groups = group_gaps(in_store(read, home, kafka, redis))
    if as_json:
        for group in groups[:limit]:
            print(gap_json(group))
    else:
        draw_gaps(screen := Screen(), groups, limit)
        screen.flush()
