"""Finds when a game turned against its loser: in one blow, or in a slide with none."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from quarkmind.model.game.clock import loops
from quarkmind.model.game.hindsight import Side
from quarkmind.model.game.review import Odds
from quarkmind.operators.game.review.cause.player_side import harm, workers_among

LEAD_IN = loops(8)
"""Units take this long to start dying, so the state before a fight is read this much earlier."""

_MINUTE = loops(60)
_STILL_OPEN = 0.42  # the loser's share of all that stands on the map
_EVEN, _EVEN_FOR = 0.45, 4  # in the odds, and for so many samples
_OPENING = loops(50)  # in which nothing is won or lost
_SWING = 0.04  # of that share, within a minute
_LEAST_BLOW, _BLOW_SHARE = 300, 0.06  # lost beyond what was killed; and of the loser's worth
_WORTH_TELLING = 0.3  # of the greatest fall in the odds
_ALIKE = 0.8
_SKIRMISHING = 0.08  # of a blow's losses, which may come before the time that it is given
_RAID = loops(20)
_LULL, _LONGEST_BLOW = loops(10), loops(90)
_LOST, _LONGEST_SLIDE, _SOON = 0.05, loops(180), loops(90)


class Turn(NamedTuple):
    start: int
    end: int
    is_blow: bool
    sequel: "Turn | None" = None
    """The blow that came in a slide or soon after it, if one did."""


class _Course:
    """A game from its loser's side."""

    def __init__(self, loser: Side, winner: Side, odds: Sequence[Odds]) -> None:
        self.loser, self.winner = loser, winner
        self.times, self.chances = [p.loop for p in odds], [p.win for p in odds]

    def index(self, loop: int) -> int:
        return max(bisect_right(self.times, loop) - 1, 0)

    def fall(self, start: int) -> float:
        """What the odds lost in the next minute, and again what they never regained."""
        before, after = self.index(start - LEAD_IN), self.index(start + _MINUTE)
        at_once = self.chances[before] - min(self.chances[before : after + 1])
        return at_once + self.chances[before] - max(self.chances[after:])

    def share(self, loop: int) -> float:
        own, other = self.loser.at(loop).worth, self.winner.at(loop).worth
        return own / max(own + other, 1)

    def swings(self, start: int) -> bool:
        before = self.share(start - LEAD_IN)
        lowest = min(map(self.share, range(start, start + _MINUTE + 1, loops(5))))
        return before >= _STILL_OPEN and before - lowest >= _SWING

    def is_blow(self, start: int) -> bool:
        lost = harm(self.loser.lost_in(start, start + _MINUTE))
        killed = harm(self.winner.lost_in(start - LEAD_IN, start + _MINUTE))
        return lost - killed >= max(_LEAST_BLOW, _BLOW_SHARE * self.loser.at(start).worth)


def find_turn(loser: Side, winner: Side, odds: Sequence[Odds]) -> Turn | None:
    """What took most from the loser's odds for good, while the game was still open.

    The last fight of a lost game often costs most and explains least, so it is taken only if
    nothing much came before. If the odds never fell, there is no turn.
    """
    course = _Course(loser, winner, odds)
    losses = _thinned(death.loop for death in loser.deaths)
    # What the loser came back from did not lose the game.
    even = (
        point.loop
        for n, point in enumerate(odds)
        if min(course.chances[n : n + _EVEN_FOR]) >= _EVEN
    )
    earliest = max(max(even, default=0) - _MINUTE // 2, _OPENING)
    falls = {s: course.fall(s) for s in sorted({*losses, *course.times}) if s >= earliest}
    greatest = max(falls.values(), default=0)
    if greatest <= 0:
        return None
    telling = [start for start, fall in falls.items() if fall >= _WORTH_TELLING * greatest]
    decisive = [start for start in telling if course.swings(start)] or telling
    blows = [start for start in decisive if start in losses and course.is_blow(start)]
    if blows:
        # Every start within a blow shows much the same fall, so take the first.
        best = max(blows, key=falls.__getitem__)
        first = next(
            s for s in blows if s >= best - _MINUTE / 2 and falls[s] >= _ALIKE * falls[best]
        )
        return _blow(course, first, blows)
    slide = _slide(course, max(decisive, key=falls.__getitem__))
    soon = [
        s for s in sorted(losses) if slide.start <= s <= slide.end + _SOON and course.is_blow(s)
    ]
    return slide._replace(sequel=_blow(course, soon[0], soon)) if soon else slide


def find_collapse(loser: Side, winner: Side, odds: Sequence[Odds]) -> Turn | None:
    """The attack that took most of the loser's workers, if they ended with next to none.

    The odds go by numbers, and miss that a base trade is lost with the last building.
    """
    workers = [death.loop for death in workers_among(loser.deaths)]
    if not workers or loser.samples[-1].workers > max(s.workers for s in loser.samples) / 4:
        return None
    start = max(workers, key=lambda loop: sum(0 <= other - loop <= _RAID for other in workers))
    return _blow(_Course(loser, winner, odds), start, [start])


def _blow(course: _Course, best: int, blows: Sequence[int]) -> Turn:
    """Dated from where the dying begins in earnest, and not from a scout lost just before."""
    loser = course.loser
    deaths = loser.lost_in(best, best + _MINUTE)
    slight, end = _SKIRMISHING * harm(deaths), deaths[-1].loop
    start = max(s for s in blows if best <= s <= end and harm(loser.lost_in(best, s - 1)) <= slight)
    later = (side.lost_in(end, start + _LONGEST_BLOW) for side in (loser, course.winner))
    for loop in sorted(death.loop for deaths in later for death in deaths):
        if loop - end > _LULL:
            break
        end = loop
    return Turn(start, end, is_blow=True)


def _slide(course: _Course, start: int) -> Turn:
    """It runs until the game is as good as lost, or to its low point in the next minutes."""
    first, last = course.index(start + _SOON), course.index(start + _LONGEST_SLIDE)
    lowest = max(min(course.chances[first : last + 1]), _LOST)
    end = next(n for n in range(first, last + 1) if course.chances[n] <= lowest)
    return Turn(start, max(course.times[end], start), is_blow=False)


def _thinned(times: Iterable[int]) -> set[int]:
    kept: list[int] = []
    for time in times:
        if not kept or time - kept[-1] >= loops(2):
            kept.append(time)
    return set(kept)
