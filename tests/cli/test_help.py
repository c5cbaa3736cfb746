import re
import tomllib

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from quarkmind.cli.main import app
from tests.support.cli import quarkmind
from tests.support.needs import ROOT


def commands(command, words=()):
    yield words
    for name, below in getattr(command, "commands", {}).items():
        yield from commands(below, (*words, name))


def help_of(*words):
    shown = CliRunner().invoke(app, [*words, "--help"], env={"COLUMNS": "200"})
    assert shown.exit_code == 0
    return shown.output


@pytest.mark.parametrize("words", [*commands(get_command(app))], ids=" ".join)
def test_no_help_shows_a_python_type(words):
    assert re.findall(r"<\w[^>\n]*>|\{\w+\}|x[<>]=|list\[", help_of(*words)) == []


def test_help_names_arguments_values_and_choices():
    shown = " ".join(help_of("chat", "replay").split())
    for part in ("[OPTIONS] EXPORTS...", "--dates day-first|month-first How", "--json Print"):
        assert part in shown


def test_the_version_is_the_packages():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    run = quarkmind("--version")
    assert (run.status, run.stdout) == (0, f"quarkmind {project['version']}\n")
