"""`quarkmind chat`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

from quarkmind.cli.options import ApiBase, AsAuthor, Characters, Home, Json, Model

app = Typer(help="Rehearse and talk with a Discord character.", no_args_is_help=True)


@app.command()
def replay(
    exports: Annotated[list[Path], Argument(help="DiscordChatExporter files.")],
    character: Characters = None,
    as_author: AsAuthor = None,
    home: Home = None,
    model: Model = None,
    api_base: ApiBase = None,
    as_json: Json = False,
) -> None:
    """Rehearse a character on exported chat, in event time."""
    from quarkmind.app.settings import Settings
    from quarkmind.cli.output import Printer, replaying
    from quarkmind.cli.rehearsal import rehearse
    from quarkmind.streams.character_file import read_characters

    settings = Settings.with_flags(home=home, model=model, api_base=api_base)
    cast, printer = read_characters(character or []), Printer(as_json)
    with replaying(settings, printer, cast) as run:
        rehearse(run, printer, exports, cast, as_author)


@app.command()
def talk(
    character: Characters = None,
    home: Home = None,
    model: Model = None,
    api_base: ApiBase = None,
    as_json: Json = False,
) -> None:
    """Talk with a character in the terminal. It remembers you next time."""
    from quarkmind.app.settings import Settings
    from quarkmind.cli.talk import converse
    from quarkmind.streams.character_file import read_characters

    settings = Settings.with_flags(home=home, model=model, api_base=api_base)
    converse(settings, read_characters(character or [])[0], as_json)
