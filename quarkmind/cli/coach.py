"""`quarkmind coach`."""

from typer import Typer

app = Typer(help="Review StarCraft II games.", no_args_is_help=True)
