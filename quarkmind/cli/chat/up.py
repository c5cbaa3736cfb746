"""`quarkmind up`."""

from typing import Annotated

from typer import Option

from quarkmind.cli.common.options import ApiBase, Characters, Home, Json, Metrics, Model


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
