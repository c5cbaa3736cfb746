"""Holds a build to a reference game's: where it first fell behind, and by how much."""

from collections import defaultdict
from collections.abc import Iterator

from quarkmind.model.game.catalog import TYPES, army_of, fold, value_of
from quarkmind.model.game.clock import LOOPS_PER_MINUTE, loops
from quarkmind.model.game.hindsight import Build, Reference, Side
from quarkmind.model.game.reference import Against, Checkpoint, Lag

HELD_FOR = 6 * LOOPS_PER_MINUTE
"""What a player made later was an answer to that game's opponent."""

_LATE = loops(10)
_UNFINISHED = loops(45)  # a replay shows a unit's start only if the unit came out
_CHECKED_UNTIL = 8 * LOOPS_PER_MINUTE


def hold_to(own: Side, reference: Reference) -> Against:
    ended = min(own.samples[-1].loop, reference.side.samples[-1].loop)
    lags = _lags(own.build, reference.side.build, min(HELD_FOR, own.samples[-1].loop - _UNFINISHED))
    minutes = range(LOOPS_PER_MINUTE, min(ended, _CHECKED_UNTIL) + 1, LOOPS_PER_MINUTE)
    return Against(
        player=reference.player,
        title=reference.title,
        lags=tuple(lags),
        checkpoints=tuple(
            Checkpoint(
                loop=loop, own=_standing(own, loop), reference=_standing(reference.side, loop)
            )
            for loop in minutes
        ),
    )


def _lags(own: Build, reference: Build, until: int) -> Iterator[Lag]:
    """The reference's first, second and so on of each type, against the player's.

    Of each type, only the first that was late is given: the rest follow from it.
    """
    starts, counts = defaultdict[str, list[int]](list), defaultdict[str, int](int)
    for step in own:
        starts[fold(step.name)].append(step.loop)
    behind = set()
    for step in (step for step in reference if step.loop <= until):
        name = fold(step.name)
        counts[name] += 1
        started = next(iter(starts[name][counts[name] - 1 :]), None)
        # A worker is late once a whole one is missing.
        slack = TYPES[name].time if step.is_worker else _LATE
        if name not in behind and (started is None or started - step.loop > slack):
            behind.add(name)
            yield Lag(name=name, nth=counts[name], due=step.loop, started=started)


def _standing(side: Side, loop: int) -> tuple[int, int, int]:
    sample = next(sample for sample in side.samples if sample.loop >= loop)
    return (
        sample.workers,
        round(sample.supply),
        value_of(army_of(side.units_before(sample.loop + 1))),
    )
