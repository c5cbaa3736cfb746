"""One game's records as a whole, and its findings in words, the same wherever they are shown."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from quarkmind.model.game.advice import Advice, Commentary, Compliance, Outcome
from quarkmind.model.game.catalog import label
from quarkmind.model.game.clock import game_time, seconds
from quarkmind.model.game.frame import Frame, Result, Setup
from quarkmind.model.game.moments import Moment, Summary
from quarkmind.model.game.review import Briefing, Notice, Review
from quarkmind.model.record import Record

RESULTS: Mapping[Result, str] = {
    "win": "Victory",
    "loss": "Defeat",
    "tie": "Tie",
    "unknown": "No result",
}
OUTCOMES = (
    "Endorsed means that you started what was advised in time, and challenged that you did not."
)


@dataclass
class GameLog:
    briefing: Briefing
    frames: list[Frame] = field(default_factory=list)
    """Only the fresh ones."""
    notices: list[Notice] = field(default_factory=list)
    story: list[Moment | Summary | Advice] = field(default_factory=list)
    commentary: list[Commentary] = field(default_factory=list)
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    compliance: Compliance | None = None
    review: Review | None = None

    def add(self, record: Record) -> None:
        if type(record) is Frame:
            if record.fresh:
                self.frames.append(record)
        elif isinstance(record, Moment | Summary | Advice):
            self.story.append(record)
        elif isinstance(record, Outcome):
            self.outcomes[record.advice] = record
        elif isinstance(record, Commentary):
            self.commentary.append(record)
        elif isinstance(record, Notice):
            self.notices.append(record)
        elif isinstance(record, Compliance):
            self.compliance = record
        elif isinstance(record, Review):
            self.review = record

    @property
    def advice(self) -> list[tuple[Advice, Outcome]]:
        return [(a, self.outcomes[a.id]) for a in self.story if isinstance(a, Advice)]


def title(setup: Setup) -> str:
    sides = (("with", setup.allies), ("vs", setup.opponents))
    others = (f"{word} {', '.join(one.name for one in side)}" for word, side in sides if side)
    return " ".join((f"{setup.player.name} ({setup.player.race})", *others))


def open_drills(review: Review) -> str:
    """The heading of the drills that the next game is held to."""
    practice = " practice" * review.setup.off_record
    heading = f"Drills for your next {review.setup.player.race}{practice} game"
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
