"""The coach's half of `quarkmind demo`."""

from quarkmind.cli.common.output import Printer
from quarkmind.cli.game.timeline import Gatherer, print_review
from quarkmind.model.game.clock import LOOPS_PER_MINUTE
from quarkmind.runtime.embedded.replay import Replay
from quarkmind.services.game.practice import Fixture, Practice

SAMPLE = Fixture("coach", 7, "rush", coach="instructor", heed=0.6, limit=7 * LOOPS_PER_MINUTE)


def show_sample_game(replay: Replay, printer: Printer) -> None:
    """Coach a simulated student through a practice game. `printer` must listen to `replay`."""
    practice = Practice()
    printer.view = gatherer = Gatherer()
    printer.also.append(practice.hear)
    practice.play(replay, SAMPLE)
    printer.also.remove(practice.hear)
    printer.view = None
    if gatherer.log:  # with --json there is none
        print_review(printer.screen, gatherer.log)
