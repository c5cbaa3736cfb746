"""The map at the moment that a game turned. It is read from the replay, for the report."""

from collections.abc import Sequence

from quarkmind.model.game.catalog import Counts
from quarkmind.model.game.hindsight import Point
from quarkmind.model.game.moments import Centre
from quarkmind.model.record import Record


class Camp(Record):
    """A player or a team."""

    army: Counts
    bases: Sequence[Point]
    defences: Sequence[Point]
    died_earlier: Sequence[Point]
    died: Sequence[Point]
    """Anywhere on the map, from the snapshot's `loop` to its `end`."""


class Snapshot(Record):
    loop: int
    end: int
    centre: Centre | None
    """Of the fight, if it was one."""
    minerals: Sequence[Point]
    own: Camp
    enemy: Camp
