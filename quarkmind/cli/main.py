"""The `quarkmind` command."""

import atexit
import gc
import io
import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Exit, Option, Typer

from quarkmind.cli.chat import character, knowledge, memory
from quarkmind.cli.chat import commands as chat
from quarkmind.cli.common.options import PlainHelp, use_plugin
from quarkmind.cli.demo import demo
from quarkmind.cli.game import coach, play
from quarkmind.cli.operate import dead, feed, inspect, run, state, status, tap, worker

app = Typer(
    cls=PlainHelp,
    help="Agents that perceive, hold back, remember and learn: Discord characters and a "
    "StarCraft II coach.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def prepare_environment() -> None:
    if (path := Path(".env")).is_file() and path.stat().st_size:
        _load_variables(path)
    if name := os.environ.get("QUARKMIND_PLUGIN"):
        use_plugin(name)


def _load_variables(path: Path) -> None:
    from dotenv import load_dotenv

    from quarkmind.model.errors import InputError
    from quarkmind.streams.sources.files.opening import read_text

    text = read_text(path)
    try:
        load_dotenv(stream=io.StringIO(text), interpolate=False)  # a key may hold a $
    except UnicodeEncodeError:
        raise InputError(path, "it has letters that this locale lacks; use a UTF-8 one") from None


app.command()(demo)
app.command()(chat.up)
app.add_typer(chat.app, name="chat")
app.add_typer(character.app, name="character")
app.add_typer(memory.app, name="memory")
app.add_typer(knowledge.app, name="knowledge")
app.add_typer(coach.app, name="coach")
app.command()(play.play)

app.command(rich_help_panel="Operate")(run.run)
app.command(rich_help_panel="Operate")(worker.worker)
app.command(rich_help_panel="Operate")(feed.feed)
app.command(rich_help_panel="Operate")(tap.tap)
app.command(rich_help_panel="Operate")(status.status)
app.command(rich_help_panel="Operate")(inspect.lag)
app.command(rich_help_panel="Operate")(inspect.table)
app.command(rich_help_panel="Operate")(inspect.topology)
app.command(rich_help_panel="Operate")(status.doctor)
app.command(rich_help_panel="Operate")(status.console)
app.add_typer(dead.app, name="dead", rich_help_panel="Operate")
app.add_typer(state.app, name="state", rich_help_panel="Operate")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"quarkmind {version('quarkmind')}")
        raise Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool,
        Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def _use_utf8_in_pipes() -> None:
    """Windows gives pipes and files a code page, which lacks most of Unicode."""
    for stream, encoding in (sys.stdin, "utf-8-sig"), (sys.stdout, "utf-8"), (sys.stderr, "utf-8"):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else encoding, errors="replace")


def main() -> None:
    _use_utf8_in_pipes()
    gc.set_threshold(100_000, 10, 10)  # records are many and short-lived, and hold no cycles
    atexit.register(gc.freeze)  # or a last collection looks at every class
    try:
        prepare_environment()
        app()
    except Exception as error:
        from quarkmind.cli.common.screen import notify
        from quarkmind.model.errors import QuarkMindError

        if not isinstance(error, QuarkMindError):
            raise
        notify(f"quarkmind: {error}", "red")
        sys.exit(2)
