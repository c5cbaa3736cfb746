"""`quarkmind coach stats`: a player's record, why they lose, and how their measures move."""

import json
import re
import sys
from collections.abc import Sequence
from datetime import datetime

from rich.cells import cell_len

from quarkmind.cli.common.screen import Part, Screen
from quarkmind.cli.game.records import players_on_record
from quarkmind.model.errors import InputError
from quarkmind.model.game import findings, wording
from quarkmind.model.game.clock import game_time
from quarkmind.model.game.measures import MEASURES
from quarkmind.model.game.stats import TREND_GAMES, Selection, Stats, Tally, Trend, stats_of
from quarkmind.model.record import DAY, FOREVER, NEVER, SECOND
from quarkmind.model.wording import plural
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.services.backend.opening import read_rows
from quarkmind.services.game.players import PAST_GAMES

_MOST_ROWS = 8
_TREND_NOTE = "oldest first; medians of the older and newer half, or first and last of under four"
_TITLES = max(len(definition.title) for definition in MEASURES.values())


def selection(
    matchup: str | None, since: str | None, until: str | None, practice: bool
) -> Selection:
    """Raises `InputError` for a flag that cannot be read."""
    wanted = Selection(
        _matchup(matchup) if matchup is not None else "",
        NEVER if since is None else _midnight("--since", since),
        FOREVER if until is None else _midnight("--until", until) + DAY,
        practice,
    )
    if wanted.since >= wanted.until:
        raise InputError("--since", f"{since} is after --until {until}")
    return wanted


def _matchup(text: str) -> str:
    if not (sides := re.fullmatch(r"([TPZX]*) ?VS?\.? ?([TPZX]*)", text.strip().upper())):
        raise InputError(
            "--matchup", f"{text!r} is no matchup. Write one as PvT, or XvZ for any race"
        )
    return "v".join(side or "X" for side in sides.groups())


def _midnight(flag: str, text: str) -> int:
    """The year comes first, as 03/04/2026 is another day in each country."""
    try:
        day = datetime.strptime(re.sub(r"[/.]", "-", text.strip()) + "Z", "%Y-%m-%d%z")
    except ValueError:
        raise InputError(
            flag, f"{text!r} is no date. Write the year first, as in 2026-03-01"
        ) from None
    return int(day.timestamp()) * SECOND


def show_stats(
    store: DeploymentSettings, player: str | None, wanted: Selection, as_json: bool
) -> None:
    screen = Screen()
    for handle, briefing in players_on_record(store, player).items():
        stats, name = (
            stats_of([row.value for row in read_rows(store, PAST_GAMES, handle)], wanted),
            briefing.setup.player.name,
        )
        if as_json:
            value = {"player": name, **stats.model_dump(mode="json")}
            line = {"topic": "game.stats", "key": handle, "timestamp": briefing.at, "value": value}
            sys.stdout.write(json.dumps(line) + "\n")
            continue
        print_record(
            screen,
            ", ".join(filter(None, (f"{name}'s record", str(wanted)))),
            stats,
            wanted.practice,
        )
        print_tallies(screen, "By matchup", stats.matchups)
        print_tallies(screen, "By your opening", stats.openings)
        print_tallies(screen, "By their opening", stats.opponent_openings)
        print_tallies(screen, "By map", stats.maps)
        print_tallies(screen, "By opponent", stats.opponents)
        _print_losses(screen, stats)
        _print_trends(screen, stats)
    screen.flush()


def print_record(screen: Screen, title: str, stats: Stats, practice: bool = False) -> None:
    screen.heading(title, _score(stats.overall) if stats.matchups else "no games")
    if stats.left_out and not practice:
        left_out = f"Left out: {plural(stats.left_out, 'game')} against the computer or resumed"
        screen.line("  ", (f"{left_out}, which `coach stats --practice` counts.", "dim"))


def _score(tally: Tally) -> str:
    other = f"and {tally.other} undecided" if tally.other else ""
    return "  ".join(filter(None, (tally.score, tally.share_won, other)))


def print_tallies(screen: Screen, title: str, tallies: Sequence[Tally]) -> None:
    shown = tallies[:_MOST_ROWS]
    if shown:
        screen.heading(
            title, f"the {len(shown)} most played of {len(tallies)}" * (shown != tallies)
        )
    for tally in shown:
        padding = max(cell_len(other.name) for other in shown) - cell_len(tally.name)
        screen.line("  ", tally.name, " " * (padding + 2), _score(tally))


def print_causes(screen: Screen, stats: Stats) -> None:
    if stats.losses:
        screen.heading("Why you lost lately")
    for kind, count in stats.causes:
        screen.line((f"  {count} of {len(stats.losses)}  ", "bold"), findings.CAUSES[kind])


def _print_losses(screen: Screen, stats: Stats) -> None:
    print_causes(screen, stats)
    if stats.losses:
        screen.line()
    for loss in stats.losses:
        cause = f"{findings.lost_to(loss.cause)}, at {game_time(loss.cause.loop)}"
        when = (f"  {wording.day(loss.began)}  {loss.matchup}  ", "dim")
        screen.line(when, f"{loss.opponent}: {cause}")


def _print_trends(screen: Screen, stats: Stats) -> None:
    for race in dict.fromkeys(trend.race for trend in stats.trends):
        screen.heading(f"Your trend as {race}", _TREND_NOTE)
        if mmr := stats.mmr.get(race):
            screen.line(
                *_spark("MMR", mmr),
                f"{mmr[0]} → {mmr[-1]}, first to last" if mmr[1:] else str(mmr[0]),
            )
        for trend in stats.trends:
            if trend.race == race:
                screen.line(*_spark(MEASURES[trend.measure].title, trend.values), _change(trend))


def _spark(title: str, values: Sequence[int]) -> list[Part]:
    line = findings.sparkline(values, min(values), max(values)) if values[1:] else ""
    return [f"  {title:<{_TITLES}}  ", (f"{line:<{TREND_GAMES}}  ", "cyan")]


def _change(trend: Trend) -> Part:
    definition = MEASURES[trend.measure]
    if not trend.values[1:]:
        return definition.shown(trend.lately)
    before, now = trend.compared
    text = f"{definition.shown(before)} → {definition.shown(now)}"
    verdict = definition.verdict(now, before)
    return f"{text}  {verdict}".rstrip(), {"better": "green", "worse": "red"}.get(verdict, "none")
