"""A review's cause, fights, builds and measures in the terminal."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest

from quarkmind.cli.common.screen import Screen
from quarkmind.model.game import findings, wording
from quarkmind.model.game.clock import LOOPS_PER_MINUTE, game_time
from quarkmind.model.game.fights import ReviewedFight, harm
from quarkmind.model.game.review import Review
from quarkmind.model.wording import shorten

_SPARK_WIDTH = 48
_BUILD_SHOWN_FOR = 5 * LOOPS_PER_MINUTE
_NARROWEST = 70
_MOST_FIGHTS, _MOST_LAGS = 8, 6
_ROLES = {"own": "attack", "enemy": "defend", "neither": "meet"}
_VERDICTS = {"better": ("▲", "green"), "worse": ("▼", "red"), "": (" ", "none")}


def print_cause(screen: Screen, review: Review) -> None:
    cause = review.cause
    if cause:
        screen.heading(findings.cause_title(review), "in hindsight" if cause.hindsight else "")
        screen.line("  ", cause.text)
        if cause.lesson:
            screen.line(("  What to change: ", "bold"), cause.lesson)
    if not review.odds:
        return
    if not cause:
        screen.heading("Your chance of winning", "in hindsight")
    every = -(-len(review.odds) // _SPARK_WIDTH)
    line = findings.sparkline([point.win for point in review.odds[::every]], 0, 1)
    screen.line(("  Odds  0:00 ", "dim"), (line, "cyan"), (f" {game_time(review.loop)}", "dim"))
    if swing := findings.odds_swing(review):
        screen.line("  ", (swing, "dim"))


def print_fights(screen: Screen, review: Review) -> None:
    def size(fight: ReviewedFight) -> tuple[bool, int]:
        return fight == review.blamed, harm(fight.own.lost) + harm(fight.enemy.lost)

    shown = sorted(sorted(review.fights, key=size)[-_MOST_FIGHTS:], key=lambda fight: fight.loop)
    if not shown:
        return
    largest = f"the {len(shown)} largest of {len(review.fights)}, " * bool(
        review.fights[len(shown) :]
    )
    screen.heading("Fights", f"{largest}in hindsight, with your figure before theirs")
    rows = [
        (
            f"{game_time(fight.loop)}{' ◀' * (fight == review.blamed)}",
            findings.WHERE[fight.where],
            _ROLES[fight.attacker],
            f"{fight.own.army_value:,} / {fight.enemy.army_value:,}",
            findings.fight_odds(fight),
            f"{fight.own.lost_value:,} / {fight.enemy.lost_value:,}",
            f"{fight.own.workers_lost} / {fight.enemy.workers_lost}",
        )
        for fight in shown
    ]
    _print_table(screen, ("Time", "Where", "You", "Armies", "Odds", "Lost", "Workers"), rows)
    screen.line("  ", (findings.FIGHT_ODDS, "dim"))


def print_against(screen: Screen, review: Review) -> None:
    if not (against := review.against):
        return
    screen.heading(f"Against {against.player}'s build", against.title)
    screen.line("  ", against.verdict)
    late = [(game_time(lag.due), lag.step, lag.lateness) for lag in against.lags[:_MOST_LAGS]]
    _print_table(screen, ("Due", "Step", "You"), late)
    figures = [point.row for point in against.checkpoints]
    _print_table(screen, ("You / them", "Workers", "Supply", "Army value"), figures)


def _print_table(screen: Screen, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    for row in (headings, *rows) if rows else ():
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        screen.line("  ", (line.rstrip(), "dim" if row is headings else "none"))


def print_builds(screen: Screen, review: Review) -> None:
    builds = {"You": review.build, "Your opponent": review.opponent_build}
    if best := review.best:
        builds[f"Your best, {wording.day(best.began)}"] = best.build
    columns = [
        [title, *(f"{row.supply:>3} {game_time(row.loop)} {row.text}" for row in rows)]
        for title, build in builds.items()
        if (rows := findings.build_rows(build, _BUILD_SHOWN_FOR, units=1))
    ]
    if not columns:
        return
    screen.heading("Builds", f"to {game_time(_BUILD_SHOWN_FOR)}, with only the first of each unit")
    if named := findings.openings(review):
        screen.line("  ", named)
    widths = [max(map(len, column)) + 1 for column in columns]
    while screen.console.is_terminal and sum(widths) + 4 > max(screen.console.width, _NARROWEST):
        widths[widths.index(max(widths))] -= 1
    for number, cells in enumerate(zip_longest(*columns, fillvalue="")):
        line = " ".join(_fitted(cell, width) for cell, width in zip(cells, widths, strict=True))
        screen.line("  ", (line.rstrip(), "none" if number else "dim"))


def _fitted(text: str, width: int) -> str:
    return text.ljust(width) if len(text) <= width else shorten(text, width - 1)


def print_measures(screen: Screen, review: Review) -> None:
    if not (rows := findings.measure_rows(review)):
        return
    screen.heading("Your measures", findings.league(review.setup.player))
    titles = max(len(row.title) for row in rows)
    columns = findings.measure_columns(review)

    def others(cells: Mapping[str, str]) -> str:
        return "".join(cells[name].rjust(max(len(title), 6) + 2) for name, title in columns.items())

    screen.line((f"  {'You':>{titles + 8}}  {others(columns)}", "dim"))
    for row in rows:
        own = f"  {row.title:<{titles}}{row.value:>8} "
        screen.line(own, _VERDICTS[row.verdict], (others(row._asdict()), "dim"))
    screen.line("  ", (f"▲ better and ▼ worse than most. {findings.standing_note(review)}", "dim"))
