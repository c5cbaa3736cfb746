"""A reviewed game in the terminal: a timeline on the game clock, with each verdict."""

from collections.abc import Mapping, Sequence

from quarkmind.cli.common.screen import Part, Screen
from quarkmind.cli.game.findings import (
    print_against,
    print_builds,
    print_cause,
    print_fights,
    print_measures,
)
from quarkmind.model.game import findings, wording
from quarkmind.model.game.advice import Advice, Commentary, Outcome
from quarkmind.model.game.clock import game_time, loops
from quarkmind.model.game.frame import GameEvent
from quarkmind.model.game.moments import Moment
from quarkmind.model.game.review import Briefing, Drill, Review
from quarkmind.model.game.wording import GameLog
from quarkmind.model.topic import Envelope
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK

_MARKS: Mapping[str, tuple[str, str]] = {
    "endorsed": ("✓ ", "green"),
    "met": ("✓ ", "green"),
    "challenged": ("✗ ", "red"),
    "missed": ("✗ ", "red"),
    "open": ("□ ", "cyan"),
}
_NO_VERDICT = ("– ", "dim")
TIER_STYLES = {"crisis": "bold red", "strategic": "bold magenta", "economic": "bold cyan"}

# The other moments show only in the advice that they prompt.
_TOLD = frozenset(
    {
        "base_under_attack",
        "base_trade",
        "battle_ended",
        "battle_started",
        "first_contact",
        "raid",
        "supply_block",
        "tech_transition",
        "workers_killed",
        "workers_lost",
    }
)
_TOO_SOON_TO_REPEAT = loops(20)


class Gatherer:
    """A view that keeps the records of the game that began last."""

    def __init__(self) -> None:
        self.log: GameLog | None = None

    def show(self, envelope: Envelope) -> None:
        record = envelope.value
        if isinstance(record, GameEvent):
            if type(record) is Briefing:
                self.log = GameLog(record)
            elif self.log and record.game == self.log.briefing.game:
                self.log.add(record)


def print_review(screen: Screen, log: GameLog) -> None:
    review, briefing = log.review, log.briefing
    assert review and log.compliance
    setup = review.setup
    facts = [setup.matchup, setup.map, wording.day(briefing.at), wording.result(review)]
    facts += filter(None, [findings.ratings(setup)])
    screen.heading(wording.title(setup), " · ".join(facts))
    for note in review.notes:
        screen.line("  ", (note, "yellow"))
    print_cause(screen, review)
    print_drills(screen, "Your drills from last time", review.verdicts)
    print_fights(screen, review)
    print_builds(screen, review)
    print_against(screen, review)
    print_measures(screen, review)
    coach = f"{briefing.coach.title()}, {PLAYBOOK.coaches[briefing.coach].style}"
    screen.heading(f"Coach: {coach}", briefing.reason)
    _print_timeline(screen, log)
    screen.line()
    screen.line("  ", wording.tally(log.compliance))
    if log.compliance.endorsed or log.compliance.challenged:
        screen.line("  ", (wording.OUTCOMES, "dim"))
    _print_costs(screen, review)
    if review.replaced:
        title = "What this game gave you to practise"
        print_drills(screen, title, review.replaced.drills, "in this game")
    print_drills(screen, wording.open_drills(review), review.drills)
    screen.flush()


def print_drills(
    screen: Screen, title: str, drills: Sequence[Drill], set_in: str = "last time"
) -> None:
    if drills:
        screen.heading(title)
    for drill in drills:
        note = findings.drill_note(drill, set_in)
        mark = _MARKS.get(drill.status, _NO_VERDICT)
        screen.line("  ", mark, drill.text)
        if note:
            screen.line("    ", (note, "dim"))


def _print_timeline(screen: Screen, log: GameLog) -> None:
    told: dict[str, int] = {}
    narrated = log.briefing.setup.narrated
    entries: list[GameEvent] = [*(log.commentary if narrated else ()), *log.story]
    for entry in sorted(entries, key=lambda entry: (entry.loop, isinstance(entry, Advice))):
        time = (f"{game_time(entry.loop):>7}  ", "dim")
        if isinstance(entry, Advice):
            _print_advice(screen, time, entry, log.outcomes[entry.id])
        elif isinstance(entry, Commentary):
            screen.line(time, ("· ", "dim"), (entry.text, "dim"))
        elif isinstance(entry, Moment) and _is_told(entry, log) and not narrated:
            if entry.loop - told.get(entry.text, -_TOO_SOON_TO_REPEAT) >= _TOO_SOON_TO_REPEAT:
                screen.line(time, ("· ", "dim"), (entry.text, "dim"))
            told[entry.text] = entry.loop


def _is_told(moment: Moment, log: GameLog) -> bool:
    """A block that comes of losing supply in an attack is no slip, and no news."""
    blocks = log.review.scorecard.blocks if log.review else ()
    forced = any(block.forced and block.start <= moment.loop <= block.end for block in blocks)
    return moment.kind in _TOLD and not (forced and moment.kind == "supply_block")


def _print_advice(screen: Screen, time: tuple[str, str], advice: Advice, outcome: Outcome) -> None:
    screen.line(time, ("▶ ", TIER_STYLES[advice.tier]), (advice.text, "bold"))
    print_verdict(screen, " " * 11, advice, outcome)


def print_verdict(
    screen: Screen, lead: Part, advice: Advice, outcome: Outcome, dated: bool = False
) -> None:
    """`dated` says which advice it is about, for when other lines stand between the two."""
    mark = _MARKS.get(outcome.outcome, _NO_VERDICT)
    which = f" (advice of {game_time(advice.loop)})" if dated else ""
    verdict = f"{outcome.outcome}: {wording.verdict(advice, outcome)}{which}"
    screen.line(lead, mark, (verdict, mark[1]))


def _print_costs(screen: Screen, review: Review) -> None:
    if review.costs:
        screen.heading(
            "What cost you most",
            f"Rough estimates, in resources. {findings.costs_note(review)}".strip(),
        )
    for rank, cost in enumerate(review.costs, start=1):
        screen.line(f"  {rank}. ", (cost.title, "bold"), (f"  about {cost.resources:,}", "dim"))
        screen.line("     ", cost.detail)
