"""The commands that run and look into a deployment, or an embedded store."""

from typer import Typer

from quarkmind.cli import doctor, feed, inspect, state, tap, worker


def register(app: Typer) -> None:
    commands = (worker.worker, feed.feed, tap.tap, inspect.lag, inspect.table, inspect.topology)
    for command in (*commands, doctor.doctor):
        app.command(rich_help_panel="Operate")(command)
    app.add_typer(state.app, name="state", rich_help_panel="Operate")
