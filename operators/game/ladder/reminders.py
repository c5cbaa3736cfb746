"""Turns the open drills into reminders, timed by where the last game went wrong."""

from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from quarkmind.model.game.advice import WINDOW
from quarkmind.model.game.catalog import basic
from quarkmind.model.game.clock import game_time, loops
from quarkmind.model.game.frame import CoachName
from quarkmind.model.game.hindsight import BUILD_KEPT_FOR
from quarkmind.model.game.ladder import Target
from quarkmind.model.game.review import Drill
from quarkmind.operators.game.ladder.builds import LINES, Reminder
from quarkmind.operators.game.ladder.tables import Cue, Timings
from quarkmind.operators.game.review.tables import DrillSheet

MOST_REMINDERS = 3
"""For each drill."""

_APART = loops(45)
_REACTION = loops(10)
_EARLIEST = loops(75)  # until then every build pauses on purpose
_WORKER_GAP = loops(30)  # longer than an Orbital Command takes
_SHORTEST_BLOCK = loops(5)


class _Slip(NamedTuple):
    """Something that went wrong in the last game."""

    length: int
    loop: int
    remind_at: int


def _supply_blocks(game: Timings) -> Iterator[_Slip]:
    lead = basic(game.race, "supply").time + _REACTION
    for start, end in game.blocks:
        if end - start >= _SHORTEST_BLOCK:
            yield _Slip(end - start, start, start - lead)


def _worker_gaps(game: Timings) -> Iterator[_Slip]:
    worker = basic(game.race, "worker")
    for last, following in pairwise((*game.starts.get(worker.name, ()), game.loops)):
        if following - last >= worker.time + _WORKER_GAP:
            yield _Slip(following - last, last + worker.time, last + worker.time)


_SLIPS: Mapping[str, Callable[[Timings], Iterator[_Slip]]] = {
    "seconds_blocked": _supply_blocks,
    "supply": _supply_blocks,
    "workers": _worker_gaps,
    "workers_late": _worker_gaps,
}


def drill_cues(sheet: DrillSheet, last: Timings | None, coach: CoachName) -> Iterator[Cue]:
    """`last` is the game that set the drills."""
    for drill in sheet.drills:
        if (reminder := LINES.drills.get(drill.measure)) is None:
            continue
        do = reminder.do.format(workers=basic(drill.race, "worker").plural)
        asked = LINES.remind[coach].format(do=do)
        for turn, (loop, slip) in enumerate(sorted(_times(drill, reminder, last).items())):
            why = reminder.trouble.format(time=game_time(slip)) if slip else ""
            goal = "" if turn else reminder.goal.format(target=drill.target, by=game_time(drill.by))
            text = f"{asked[0].upper()}{asked[1:]} {why or goal}".strip()
            targets = [
                Target(name=role, count=reminder.count, since=loop, until=loop + WINDOW)
                for role in filter(None, [reminder.start])
            ]
            yield Cue(loop=loop, kind="drill", text=text, targets=tuple(targets), source=sheet.game)


def _times(drill: Drill, reminder: Reminder, last: Timings | None) -> Mapping[int, int | None]:
    """When to remind, and the loop of the slip that is the reason. The longest slips come first,
    and the usual times stand in if there were none."""
    find = _SLIPS.get(drill.measure)
    by = drill.by or BUILD_KEPT_FOR  # some drills cover the whole game
    times: dict[int, int | None] = {}
    for slip in sorted(find(last), reverse=True) if find and last else ():
        apart = all(abs(slip.remind_at - other) >= _APART for other in times)
        in_time = slip.remind_at >= _EARLIEST and slip.loop < by - _WORKER_GAP
        if apart and in_time and len(times) < MOST_REMINDERS:
            times[slip.remind_at] = slip.loop
    return times or dict.fromkeys(loop for loop in map(loops, reminder.at) if loop < by)
