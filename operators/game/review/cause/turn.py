"""Finds when a game turned against its loser: in one fight, or in a slide with none."""

from bisect import bisect_right
from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

from quarkmind.model.game.clock import loops
from quarkmind.model.game.fights import WORKER_WORTH, ReviewedFight, harm
from quarkmind.model.game.hindsight import Side
from quarkmind.model.game.review import Odds

_MINUTE = loops(60)
_LEAD_IN = loops(8)  # units take this long to start dying
_OPEN_SHARE, _OPEN_ODDS = 0.42, 0.22  # the loser's, of all that stands on the map; and of winning
_EVEN, _EVEN_FOR = 0.42, 4  # in the odds, and for so many samples
_LEVEL, _STILL_A_CHANCE, _GROWN = 0.93, 0.15, loops(360)
_FAIR_CHANCE = 0.4
_A_LEAD = 0.53  # of all that stands on the map
_OPENING = loops(50)  # in which nothing is won or lost
_SWING = 0.04  # of that share, within a minute
_LEAST_BLOW, _BLOW_SHARE = 300, 0.06  # lost beyond what was killed; and of the loser's worth
_MAJOR = 1.6  # times that, with the blows that it ran into
_OF_THE_GAP, _GAP_SHOWS = 0.3, loops(150)
_CRIPPLING = 0.25  # of the workers
_BACK_TO_BACK = loops(20)
_WORTH_TELLING = 0.3  # of the greatest fall in the odds
_MEMORABLE = 1500
_LOST_ODDS = 0.06
_LONGEST_SLIDE = loops(360)


class Turn(NamedTuple):
    start: int
    end: int
    fight: ReviewedFight | None
    """The fight that it was or, in a slide, the lost fight that told."""
    is_slide: bool = False
    fight_decided: bool = True
    """That fight cost more than the slide before it had."""


class _Course:
    """A game from its loser's side."""

    def __init__(
        self, loser: Side, winner: Side, odds: Sequence[Odds], fights: Sequence[ReviewedFight]
    ) -> None:
        self.loser, self.winner, self.fights = loser, winner, fights
        self.times, self.chances = [p.loop for p in odds], [p.win for p in odds]
        if self.chances[-1] >= _FAIR_CHANCE:
            # The odds credit money that was never spent, so go by what stood on the map.
            self.chances = [1 / (1 + (1 / self.share(loop) - 1) ** 5) for loop in self.times]
        self.blows = [fight for fight in fights if _net(fight) >= self._least(fight)]

    def _least(self, fight: ReviewedFight) -> float:
        return max(_LEAST_BLOW, _BLOW_SHARE * self.loser.at(fight.loop).worth)

    def cost(self, fight: ReviewedFight) -> int:
        return sum(map(_net, self.episode(fight)))

    def is_major(self, fight: ReviewedFight) -> bool:
        return self.cost(fight) >= _MAJOR * self._least(fight)

    def index(self, loop: int) -> int:
        return max(bisect_right(self.times, loop) - 1, 0)

    def fall(self, start: int, end: int) -> float:
        """What the odds lost in that time, and again what they never regained."""
        before, after = self.index(start - _LEAD_IN), self.index(end)
        at_once = self.chances[before] - min(self.chances[before : after + 1])
        return at_once + self.chances[before] - max(self.chances[after:])

    def share(self, loop: int) -> float:
        own, other = (side.at(loop).worth + 1 for side in (self.loser, self.winner))
        return own / (own + other)

    def before(self, start: int) -> float:
        return self.chances[self.index(start - _LEAD_IN)]

    def is_open(self, start: int) -> bool:
        return self.before(start) >= _OPEN_ODDS or self.is_even(start - _LEAD_IN)

    def is_even(self, loop: int) -> bool:
        """By the odds or, where those still allow a chance, in both workers and army."""
        chance, own, other = (
            self.chances[self.index(loop)],
            self.loser.at(loop),
            self.winner.at(loop),
        )
        level = own.workers >= _LEVEL * other.workers and own.army >= _LEVEL * other.army
        return chance >= _EVEN or (level and chance >= _STILL_A_CHANCE and loop >= _GROWN)

    def is_lost(self, start: int) -> bool:
        return self.before(start) <= _LOST_ODDS

    def swings(self, start: int) -> bool:
        before = self.share(start - _LEAD_IN)
        lowest = min(map(self.share, range(start, start + _MINUTE + 1, loops(5))))
        return before >= _OPEN_SHARE and before - lowest >= _SWING

    def explains_the_gap(self, fight: ReviewedFight) -> bool:
        """A small setback does not explain a large gap that opened in the quiet after it."""
        later = (blow.loop for blow in self.blows if blow.loop > fight.loop)
        then = min(next(later, self.times[-1]), fight.end + _GAP_SHOWS)
        cost = harm(fight.own.lost) - harm(fight.enemy.lost)
        crippling = fight.own.workers_lost >= _CRIPPLING * self.loser.at(fight.loop).workers
        return crippling or then - fight.end < _MINUTE or cost >= _OF_THE_GAP * self.gap(then)

    def episode(self, fight: ReviewedFight) -> list[ReviewedFight]:
        """The blows that ran into this one, itself included."""
        start, end = fight.loop - _BACK_TO_BACK, fight.end + _BACK_TO_BACK
        return [blow for blow in self.blows if blow.overlaps(start, end)]

    def heart_of(self, fight: ReviewedFight) -> ReviewedFight:
        """The first large blow of its episode: not a skirmish before it, nor its aftermath."""
        blows = self.episode(fight)
        return next(blow for blow in blows if _net(blow) >= max(map(_net, blows)) / 2)

    def gap(self, loop: int) -> int:
        return _gap(self.loser, self.winner, loop)


def _gap(loser: Side, winner: Side, loop: int) -> int:
    own, other = loser.at(loop - 1), winner.at(loop - 1)
    return other.worth + other.in_progress - own.worth - own.in_progress


def is_slight(turn: Turn, loser: Side, winner: Side) -> bool:
    """A slide that only the odds show: it had no fight, and left no gap to explain."""
    return turn.fight is None and _gap(loser, winner, turn.end) < _LEAST_BLOW


def _net(fight: ReviewedFight) -> int:
    """A worker counts for far more than its price: its loss goes on costing."""
    return fight.net_loss + WORKER_WORTH * (fight.own.workers_lost - fight.enemy.workers_lost)


def find_turn(
    loser: Side, winner: Side, odds: Sequence[Odds], fights: Sequence[ReviewedFight]
) -> Turn | None:
    """What took most from the loser's odds for good, while the game was still open.

    The last fight of a lost game often costs most and explains least. A loser who ended with a
    fair chance may have no turn.
    """
    course = _Course(loser, winner, odds, fights)
    if course.chances[-1] >= _FAIR_CHANCE:
        return _last_stand(course)
    # What the loser came back from did not lose the game.
    times = course.times
    even = (t for n, t in enumerate(times) if all(map(course.is_even, times[n : n + _EVEN_FOR])))
    earliest = max(max(even, default=0) - _MINUTE // 2, _OPENING)
    falls = {t: course.fall(t, t + _MINUTE) for t in course.times if t >= earliest}
    least = _WORTH_TELLING * max(falls.values(), default=0)

    def fall(fight: ReviewedFight) -> float:
        return course.fall(fight.loop, fight.end + 2 * _LEAD_IN)

    blows = [
        fight
        for fight in course.blows
        if fight.end >= earliest and fall(fight) >= least and course.is_open(fight.loop)
        if course.is_major(fight) and course.swings(fight.loop) and course.explains_the_gap(fight)
    ]
    if blows:
        # The odds also fall for other reasons, which a small fight must not be charged with.
        best = max(blows, key=lambda fight: fall(fight) * sqrt(_net(fight)))
        heart = course.heart_of(best)
        fight = heart if heart in blows or heart.loop < best.loop else best
        return Turn(fight.loop, fight.end, fight)
    telling = [start for start, fall in falls.items() if fall >= least]
    start = max(
        telling, key=lambda t: (course.swings(t), course.is_open(t), falls[t]), default=None
    )
    return None if start is None else _slide(course, start)


def _last_stand(course: _Course) -> Turn | None:
    """Whoever leaves with no lead, just after the fighting went badly, leaves because of it."""
    end = course.times[-1]
    last = [fight for fight in course.fights if fight.end >= end - _MINUTE]
    if course.share(end) > _A_LEAD or sum(map(_net, last)) < _LEAST_BLOW / 2:
        return None
    fight = max(last, key=_net)
    return Turn(fight.loop, fight.end, fight)


def _slide(course: _Course, start: int) -> Turn:
    """It runs to the fight that told, or for as long as one reason can be given for it."""
    end = min(start + _LONGEST_SLIDE, course.times[-1])
    blows = [f for f in course.blows if f.overlaps(start - _MINUTE // 2, end)]
    told = (f for f in blows if f.loop > start + _MINUTE or course.explains_the_gap(f))
    fight = next(filter(course.is_major, told), None)
    if fight is None:
        fight = max((f for f in blows if f.loop > start + _MINUTE), key=_net, default=None)
        end = fight.loop if fight else max(end, start)
        return Turn(start, end, fight, is_slide=True, fight_decided=False)
    fight = course.heart_of(fight)
    before = course.before(fight.loop)
    no_slide = before >= max(_FAIR_CHANCE, course.before(start) - _SWING)
    still_open = no_slide or (before >= _OPEN_ODDS and course.swings(fight.loop))
    if fight.loop + _LEAD_IN < start <= fight.end and not course.swings(fight.loop):
        return Turn(start, fight.end, fight)  # a long fight that was even at first
    if fight.loop <= start + (_MINUTE if still_open else _LEAD_IN):
        return Turn(fight.loop, fight.end, fight)
    hopeless = course.is_lost(fight.loop) and course.is_lost(fight.loop - _BACK_TO_BACK)
    decided = course.cost(fight) >= course.gap(fight.loop) and not hopeless
    return Turn(start, fight.loop, fight, is_slide=True, fight_decided=decided)


def find_last_blow(turn: Turn, fights: Sequence[ReviewedFight]) -> ReviewedFight | None:
    """A later fight that cost far more than the turn's, which a player will remember."""
    later = (fight for fight in fights if fight.loop > (turn.fight or turn).end)
    least = max(2 * _net(turn.fight) if turn.fight else 0, _MEMORABLE)
    return max((fight for fight in later if _net(fight) >= least), key=_net, default=None)


def find_collapse(side: Side, fights: Sequence[ReviewedFight]) -> Turn | None:
    """The attack that took most of a side's workers, if it ended with next to none.

    The odds go by numbers, and miss that a base trade is lost with the last building.
    """
    fight = max(fights, key=lambda fight: fight.own.workers_lost, default=None)
    if fight and fight.own.workers_lost and is_ruined(side):
        return Turn(fight.loop, fight.end, fight)
    return None


def is_ruined(side: Side) -> bool:
    return side.samples[-1].workers <= max(sample.workers for sample in side.samples) / 4
