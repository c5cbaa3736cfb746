"""`quarkmind chat`."""

from typer import Typer

app = Typer(help="Rehearse and talk with a Discord character.", no_args_is_help=True)
