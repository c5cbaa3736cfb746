"""A review's cause, builds and measures in the terminal."""

from itertools import zip_longest

from quarkmind.cli.common.screen import Screen
from quarkmind.model.game import findings, wording
from quarkmind.model.game.clock import LOOPS_PER_MINUTE, game_time
from quarkmind.model.game.review import Review
from quarkmind.model.wording import shorten

_SPARK_WIDTH = 48
_BUILD_SHOWN_FOR = 5 * LOOPS_PER_MINUTE
_NARROWEST = 70
_VERDICTS = {"better": ("▲", "green"), "worse": ("▼", "red"), "": (" ", "none")}


def print_cause(screen: Screen, review: Review) -> None:
    cause = review.cause
    if cause:
        screen.heading(findings.cause_title(review), "in hindsight" if cause.hindsight else "")
        screen.line("  ", cause.text)
    if not review.odds:
        return
    if not cause:
        screen.heading("Your chance of winning", "in hindsight")
    every = -(-len(review.odds) // _SPARK_WIDTH)
    line = findings.sparkline([point.win for point in review.odds[::every]], 0, 1)
    screen.line(("  Odds  0:00 ", "dim"), (line, "cyan"), (f" {game_time(review.loop)}", "dim"))
    if swing := findings.odds_swing(review):
        screen.line("  ", (swing, "dim"))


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
    rows, standing = findings.measure_rows(review), review.standing
    if not rows or not standing:
        return
    screen.heading("Your measures", findings.league(review.setup.player))
    titles = max(len(row.title) for row in rows)
    peers, above = (max(len(name or ""), 6) + 2 for name in (standing.peers, standing.above))

    def others(first: str, second: str) -> str:
        return first.rjust(peers) + (second.rjust(above) if standing.above else "")

    screen.line((f"  {'You':>{titles + 8}}  {others(standing.peers, standing.above or '')}", "dim"))
    for row in rows:
        own = f"  {row.title:<{titles}}{row.value:>8} "
        screen.line(own, _VERDICTS[row.verdict], (others(row.peers, row.above), "dim"))
    screen.line("  ", (f"▲ better and ▼ worse than most. {findings.standing_note(review)}", "dim"))
