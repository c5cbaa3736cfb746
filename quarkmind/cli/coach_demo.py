"""The coach's half of `quarkmind demo`."""

import tomllib
from importlib.resources import files

from quarkmind.app.replay import Replay
from quarkmind.cli.coach_timeline import Gatherer, print_review
from quarkmind.cli.output import Printer
from quarkmind.streams.sc2_replay import envelopes
from quarkmind.streams.sc2_script import Script, stage


def sample_script() -> Script:
    text = files("quarkmind").joinpath("samples", "game.toml").read_text(encoding="utf-8")
    return Script.model_validate(tomllib.loads(text))


def show_sample_game(replay: Replay, printer: Printer) -> None:
    """Coach the synthetic sample game. `printer` must be the listener of `replay`."""
    script = sample_script()
    printer.view = gatherer = Gatherer()
    replay.run(envelopes(stage(script), script.player, coach="instructor"))
    printer.view = None
    if gatherer.log:  # with --json there is none
        print_review(printer.screen, gatherer.log)
