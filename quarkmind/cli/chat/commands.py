"""`quarkmind chat`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from quarkmind.cli.chat.options import in_store
from quarkmind.cli.common.deployment_options import Kafka, Redis
from quarkmind.cli.common.options import ApiBase, AsAuthor, Characters, Dates, Home, Json, Model

app = Typer(help="Rehearse and talk with a Discord character.", no_args_is_help=True)


@app.command()
def replay(
    exports: Annotated[
        list[Path], Argument(help="DiscordChatExporter JSON or CSV files, or folders.")
    ],
    character: Characters = None,
    as_author: AsAuthor = None,
    dates: Dates = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also write a page about the rehearsal.")
    ] = None,
    price: Annotated[
        str | None,
        Option(metavar="MODEL", help="Price the report for this model, without calling it."),
    ] = None,
    home: Home = None,
    model: Model = None,
    api_base: ApiBase = None,
    as_json: Json = False,
) -> None:
    """Rehearse a character on exported chat, in event time."""
    from quarkmind.cli.chat.rehearsal import rehearse, reporting
    from quarkmind.cli.common.output import Printer, replaying
    from quarkmind.runtime.settings import Settings
    from quarkmind.sinks.reports.files import check_destination
    from quarkmind.streams.sources.files.character_file import read_characters

    if report:
        check_destination(report)
    settings = Settings.with_flags(home=home, model=model, api_base=api_base)
    cast, printer = read_characters(character or []), Printer(as_json)
    with (
        replaying(settings, printer, cast) as run,
        reporting(printer, report, price or cast[0].model or settings.model),
    ):
        rehearse(run, printer, exports, cast, as_author, dates)


@app.command()
def talk(
    character: Characters = None,
    home: Home = None,
    model: Model = None,
    api_base: ApiBase = None,
    as_json: Json = False,
) -> None:
    """Talk with a character in the terminal. It remembers you next time."""
    from quarkmind.cli.chat.talk import converse
    from quarkmind.runtime.settings import Settings
    from quarkmind.streams.sources.files.character_file import read_characters

    settings = Settings.with_flags(home=home, model=model, api_base=api_base)
    converse(settings, read_characters(character or [])[0], as_json)


@app.command()
def why(
    message_id: Annotated[str, Argument(help="The message's id, or its link.")],
    home: Home = None,
    kafka: Kafka = None,
    redis: Redis = None,
    as_json: Json = False,
) -> None:
    """Why a character spoke or stayed silent."""
    import json

    from quarkmind.cli.common.screen import Screen
    from quarkmind.model.errors import InputError
    from quarkmind.services.chat import explain

    message = explain.message_id(message_id)
    steps = in_store(lambda backend: explain.explain(backend, message), home, kafka, redis)
    if not steps:
        cause = "no character heard it: it is unknown, its own, erased, older than the topics keep,"
        raise InputError(f"message {message}", f"{cause} or in a channel that it may not use")
    if as_json:
        print("\n".join(json.dumps(step._asdict()) for step in steps))
        return
    screen = Screen()
    for step in steps:
        if step.stage == "heard":
            screen.heading(step.character, f"server {step.key}, channel {step.channel}")
        screen.line((f"  {step.stage:<14}", "cyan"), step.summary)
        if step.detail:
            screen.line(" " * 18, (step.detail, "dim"))
    screen.flush()
