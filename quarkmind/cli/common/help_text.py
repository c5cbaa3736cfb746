"""Makes `--help` name values as a manual does, where Typer would print their Python types."""

from collections.abc import Iterator
from typing import Any

from typer.core import TyperArgument, TyperGroup, TyperOption


class _Option(TyperOption):
    def display_type_rich(self, ctx: Any) -> str | None:
        if self.is_flag:
            return None
        kind = self.type_descriptor
        if self.metavar is None and kind.is_choice:
            return self.display_type(ctx).strip("<>")
        return self.metavar or ("N" if kind.is_ranged else self.name.upper())

    def _get_number_range_help_str(self) -> None:
        """A value that is out of range is told its range."""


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
