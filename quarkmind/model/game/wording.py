"""A review's findings in words, the same in the terminal, the report and Discord."""

from collections.abc import Mapping
from datetime import UTC, datetime

from quarkmind.model.game.advice import Advice, Compliance, Outcome
from quarkmind.model.game.catalog import label
from quarkmind.model.game.clock import game_time, seconds
from quarkmind.model.game.frame import Result, Setup
from quarkmind.model.game.review import Review

RESULTS: Mapping[Result, str] = {
    "win": "Victory",
    "loss": "Defeat",
    "tie": "Tie",
    "unknown": "No result",
}
OUTCOMES = (
    "Endorsed means that you started what was advised in time, and challenged that you did not."
)


def title(setup: Setup) -> str:
    sides = (("with", setup.allies), ("vs", setup.opponents))
    others = (f"{word} {', '.join(one.name for one in side)}" for word, side in sides if side)
    return " ".join((f"{setup.player.name} ({setup.player.race})", *others))


def open_drills(review: Review) -> str:
    """The heading of the drills that the next game is held to."""
    heading = f"Drills for your next {review.setup.player.race} game"
    if review.replaced:
        return f"{heading}, set by your later game of {day(review.replaced.by_game_of)}"
    return heading


def result(review: Review) -> str:
    return f"{RESULTS[review.result]} at {game_time(review.loop)}"


def day(at: int) -> str:
    return datetime.fromtimestamp(at / 1000, UTC).date().isoformat()


def verdict(advice: Advice, outcome: Outcome) -> str:
    check, took = advice.check, seconds(outcome.loop - advice.loop)
    if check is None:
        return "nothing to measure"
    if outcome.outcome == "endorsed":
        return f"started within {max(took, 1)} s"
    if outcome.outcome == "challenged":
        progress = f"only {outcome.started} of {check.count}" if outcome.started else "no"
        what = label(check.subject, check.count)
        return f"{progress} {what} started in {seconds(check.window)} s"
    return "a crisis came first" if outcome.outcome == "superseded" else "the game ended first"


def tally(compliance: Compliance) -> str:
    checked = compliance.endorsed + compliance.challenged
    if not checked:
        return "No advice could be checked."
    did = "You followed" if compliance.heard else "Without hearing the coach, you did"
    things = "thing" if checked == 1 else "things"
    return f"{did} {compliance.endorsed} of the {checked} {things} that could be checked."
