"""Flags that several commands share, and how `--help` names their values."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option
from typer.core import TyperArgument, TyperGroup, TyperOption

Home = Annotated[
    Path | None,
    Option("--home", metavar="DIR", help="Where embedded state is kept (QUARKMIND_HOME)."),
]
Model = Annotated[
    str | None,
    Option("--model", metavar="NAME", help="Any litellm model (QUARKMIND_MODEL)."),
]
ApiBase = Annotated[
    str | None,
    Option("--api-base", metavar="URL", help="A local or proxy endpoint (QUARKMIND_API_BASE)."),
]
Json = Annotated[bool, Option("--json", help="Print JSON lines, and nothing else, on stdout.")]
Characters = Annotated[
    list[Path] | None,
    Option(
        "--character",
        metavar="FILE",
        help="A character file, a folder of them, or pip or marlow. Can be repeated.",
    ),
]
AsAuthor = Annotated[
    str | None,
    Option("--as", metavar="AUTHOR_ID", help="Take this author's messages as the character's own."),
]
Dates = Annotated[
    Literal["day-first", "month-first"] | None,
    Option("--dates", help="How to read 01/02/2026, if a CSV file does not show it."),
]


def use_plugin(given: str | None) -> str | None:
    """It must come before the modules that list the topics and tables are imported."""
    if given:
        from quarkmind.runtime.plugins import load_plugin

        load_plugin(given)
        os.environ["QUARKMIND_PLUGIN"] = given
    return given


Plugin = Annotated[
    str | None,
    Option(
        "--plugin",
        metavar="FILE.py",
        callback=use_plugin,
        help="A file with processors of your own (QUARKMIND_PLUGIN).",
    ),
]


class _Option(TyperOption):
    def display_type_rich(self, ctx: Any) -> str | None:
        if self.is_flag:
            return None
        kind = self.type_descriptor
        if self.metavar is None and kind.is_choice:
            return self.display_type(ctx).strip("<>")
        return self.metavar or ("N" if kind.is_ranged else self.name.upper())

    def _get_constraint_help(self) -> list[str]:
        return []  # a value that is out of range is told its range


class _Argument(TyperArgument):
    @property
    def display_name_raw(self) -> str:
        return self.metavar or self.name.upper()

    def display_type_rich(self, ctx: Any) -> None:
        """Its name says what it is."""

    def get_usage_pieces(self, ctx: Any) -> list[str]:
        name = self.display_name_raw.removesuffix("...") + "..." * (self.nargs != 1)
        return [name if self.required else f"[{name}]"]


class PlainHelp(TyperGroup):
    """The class of the top command. It restyles the parameters of every command below it."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # Typer has no setting for the class of a parameter, nor any for the one behind --help.
        for command in _with_subcommands(self):
            for parameter in command.get_params(ctx):
                parameter.__class__ = _Option if isinstance(parameter, TyperOption) else _Argument
        return super().parse_args(ctx, args)


def _with_subcommands(command: Any) -> Iterator[Any]:
    yield command
    for below in getattr(command, "commands", {}).values():
        yield from _with_subcommands(below)
