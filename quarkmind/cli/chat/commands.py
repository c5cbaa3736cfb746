"""`quarkmind chat`, and `quarkmind up`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from quarkmind.cli.chat import why
from quarkmind.cli.common.options import ApiBase, AsAuthor, Characters, Dates, Home, Json, Model
from quarkmind.cli.common.store_options import Metrics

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
        Option(metavar="MODEL", help="Price every character at this model, without calling it."),
    ] = None,
    home: Home = None,
    model: Model = None,
    api_base: ApiBase = None,
    as_json: Json = False,
) -> None:
    """Rehearse a character on exported chat, in event time."""
    from quarkmind.cli.chat.rehearsal import check_report, conclude, rehearse
    from quarkmind.cli.common.output import Printer, replaying
    from quarkmind.runtime.models import unloaded_pool
    from quarkmind.runtime.settings import Settings
    from quarkmind.services.rehearsal.forecast import forecast
    from quarkmind.services.rehearsal.tally import Tally
    from quarkmind.stores.sqlite.ledger import SqliteLedger
    from quarkmind.streams.chat import CHAT
    from quarkmind.streams.knowledge import KNOWLEDGE
    from quarkmind.streams.mind import MIND
    from quarkmind.streams.pool import with_pool
    from quarkmind.streams.sources.files.character_file import read_characters

    if report:
        check_report(report)
    settings = Settings.with_flags(home=home, model=model, api_base=api_base)
    cast, printer = read_characters(character or []), Printer(as_json)
    tally = Tally() if report or not as_json else None
    with replaying(settings, printer, cast, with_pool(CHAT, MIND, KNOWLEDGE)) as session:
        run = rehearse(session, printer, exports, cast, as_author, dates, tally)
        if run and tally:
            models = unloaded_pool(settings, SqliteLedger(session.runner.store))
            conclude(printer, cast, run, forecast(tally, cast, models, price), report)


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


app.command()(why.find)
app.command()(why.why)


def up(
    character: Characters = None,
    shadow: Annotated[bool, Option("--shadow", help="Decide, but post nothing.")] = False,
    home: Home = None,
    model: Model = None,
    api_base: ApiBase = None,
    metrics: Metrics = None,
    as_json: Json = False,
) -> None:
    """Run a whole bot on this machine: every role in one process, with no Kafka or Redis."""
    import sys

    from quarkmind.cli.chat.transcript import Transcript
    from quarkmind.cli.common.output import Printer, say_if_no_model
    from quarkmind.cli.common.screen import notify
    from quarkmind.model.errors import InputError
    from quarkmind.runtime.deployment_settings import DeploymentSettings
    from quarkmind.runtime.supervision import run_until_stopped
    from quarkmind.services.gateway.roster import open_roster
    from quarkmind.services.gateway.up import run_up

    settings = DeploymentSettings.with_flags(
        home=home, model=model, api_base=api_base, metrics=metrics
    )
    if settings.deployed and home is None:
        cause = "up keeps its state on this machine. Unset them, give --home, or run worker instead"
        raise InputError("QUARKMIND_KAFKA and QUARKMIND_REDIS", cause)
    roster, printer = open_roster(character or []), Printer(as_json)
    # Off a terminal, it would be a log of people's words that forget cannot reach.
    if sys.stdout.isatty():
        printer.view = Transcript(printer.screen, live=True)
    say_if_no_model(settings, list(roster.cast.values()))
    doing = "Shadowing" if shadow else "Running"
    notify(f"{doing} {', '.join(roster.cast)}; kept in {settings.lasting_home}.")
    run_until_stopped(run_up(settings, roster, shadow, printer))
