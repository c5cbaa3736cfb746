"""`quarkmind character`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from quarkmind.cli.common.options import ApiBase, Home, Json, Model
from quarkmind.cli.common.store_options import Kafka, Redis, Server, Who, character_name, in_store

if TYPE_CHECKING:
    from quarkmind.services.backend.protocol import Backend

app = Typer(help="Create characters, and watch and steer their growth.", no_args_is_help=True)


@app.command()
def new(
    name: Annotated[str | None, Option(metavar="N", help="What it is called.")] = None,
    describe: Annotated[str | None, Option(metavar="TEXT", help="It, in your own words.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Where to write it.")] = None,
    knowledge: Annotated[
        list[str] | None,
        Option(metavar="SOURCE", help="A file, folder, site or #channel to answer from."),
    ] = None,
    force: Annotated[bool, Option("--force", help="Overwrite the file if it exists.")] = False,
    home: Home = None,
    model: Model = None,
    api_base: ApiBase = None,
    as_json: Json = False,
) -> None:
    """Turn a short interview or a description into a character file."""
    from quarkmind.cli.chat.wizard import run_wizard
    from quarkmind.runtime.settings import Settings

    settings = Settings.with_flags(home=home, model=model, api_base=api_base)
    run_wizard(settings, name, describe, out, knowledge or [], force, as_json)


@app.command("import")
def import_(
    card: Annotated[Path, Argument(help="A Character Card V1, V2 or V3, as PNG, JSON or CHARX.")],
    out: Annotated[Path, Option(metavar="FILE", help="Where to write the character file.")],
    force: Annotated[bool, Option("--force", help="Overwrite the file if it exists.")] = False,
    as_json: Json = False,
) -> None:
    """Turn a character card into a character file, and say what was left out."""
    from quarkmind.cli.chat.card_import import run_import

    run_import(card, out, force, as_json)


@app.command()
def check(
    files: Annotated[list[Path], Argument(help="Character files, or folders of them.")],
    as_json: Json = False,
) -> None:
    """Check character files and what they answer from, and report every one that is bad."""
    from quarkmind.cli.chat.passages import report_skipped
    from quarkmind.cli.common.screen import printable
    from quarkmind.model.errors import InputError, QuarkMindError
    from quarkmind.model.wording import plural
    from quarkmind.services.knowledge.checking import check_sources
    from quarkmind.streams.sources.files.character_file import (
        character_paths,
        read_character,
        read_characters,
    )

    problems = []
    for path in character_paths(files):
        try:
            pages = check_sources(character := read_character(path), path, report_skipped)
            line = json.dumps({"file": str(path), "character": character.name, "pages": len(pages)})
            read = f", and {plural(len(pages), 'page')} could be read" * bool(pages)
            link = next((f". A link to try: {page.link}" for page in pages if page.link), "")
            print(line if as_json else printable(f"{path}: {character.name} is fine{read}{link}"))
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise QuarkMindError("\n".join(problems))
    read_characters(files)  # also as a cast: no two may be the same character


@app.command()
def schema() -> None:
    """Print the JSON Schema of a character file, for editors."""
    from quarkmind.services.wizard.schema import character_schema

    print(json.dumps(character_schema(), indent=2))


@app.command()
def show(
    character: Who = None,
    server: Server = None,
    home: Home = None,
    kafka: Kafka = None,
    redis: Redis = None,
    as_json: Json = False,
) -> None:
    """Needs over time, the disposition over the weeks, and each evolution with its insights."""
    from quarkmind.cli.chat.portrait import draw_portrait, portrait_json
    from quarkmind.cli.common.screen import Screen
    from quarkmind.services.chat import lookups
    from quarkmind.wall_clock import wall_clock

    async def draw(backend: "Backend") -> None:
        screen = Screen()
        for member in await lookups.memberships(backend, character_name(character), server):
            if standing := await lookups.standing(backend, member.server, member.key, wall_clock()):
                if as_json:
                    print(portrait_json(standing))
                else:
                    draw_portrait(screen, standing)
                    screen.flush()

    in_store(draw, home, kafka, redis)


def _steering(change: Literal["freeze", "thaw", "rollback"], description: str) -> None:
    def steer(
        character: Who = None,
        server: Server = None,
        home: Home = None,
        kafka: Kafka = None,
        redis: Redis = None,
    ) -> None:
        from quarkmind.cli.common.screen import printable
        from quarkmind.services.chat.steering import steer_growth

        who = character_name(character)
        print(
            printable(in_store(lambda b: steer_growth(b, who, server, change), home, kafka, redis))
        )

    app.command(change, help=description)(steer)


_steering("freeze", "Stop its growth. It goes on remembering.")
_steering("thaw", "Let it grow again.")
_steering("rollback", "Undo its last evolution.")
