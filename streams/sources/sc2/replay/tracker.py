"""A replay's tracker events: what became of every unit, and each player's statistics."""

from collections.abc import Callable, Iterator, Mapping
from operator import length_hint
from typing import Any, NamedTuple, TypeAlias

from quarkmind.model.game.hindsight import Point
from quarkmind.streams.sources.sc2.replay.versioned import read_value

Tag: TypeAlias = tuple[int, int]
Place: TypeAlias = Point

SUPPLY_SCALE = 4096
_FIRST_BUILD_WITH_EXACT_PLACES = 27950  # earlier ones count in steps of four


class Stats(NamedTuple):
    loop: int
    player: int
    minerals: int
    gas: int
    mineral_income: int
    gas_income: int
    workers: int
    supply_used: float
    supply_cap: float
    army: int = 0
    """Minerals and gas together, as are the rest."""
    economy: int = 0
    tech: int = 0
    in_progress: int = 0
    lost: int = 0


class Appeared(NamedTuple):
    """Trained units appear finished. Buildings and warp-ins appear as they begin."""

    loop: int
    tag: Tag
    type: str
    owner: int
    place: Place
    finished: bool
    ability: str = ""
    """What made it, from build 55505 on."""


class Finished(NamedTuple):
    loop: int
    tag: Tag


class Changed(NamedTuple):
    loop: int
    tag: Tag
    type: str


class Transferred(NamedTuple):
    loop: int
    tag: Tag
    owner: int


class Died(NamedTuple):
    loop: int
    tag: Tag
    place: Place
    killing_player: int | None = None
    killer: Tag | None = None


class Researched(NamedTuple):
    loop: int
    player: int
    upgrade: str


TrackerEvent: TypeAlias = Stats | Appeared | Finished | Changed | Transferred | Died | Researched
_Fields: TypeAlias = Mapping[int, Any]


def read_tracker_events(data: bytes, build: int) -> Iterator[TrackerEvent]:
    """Decode the stream. sc2reader's own event classes drop the ability that made a unit."""
    scale = 1 if build >= _FIRST_BUILD_WITH_EXACT_PLACES else 4

    # The owner is the player who pays the supply. Neural Parasite changes only the controller.
    def appeared(loop: int, f: _Fields, finished: bool) -> Appeared:
        place, ability = (f[5] * scale, f[6] * scale), (f.get(9) or b"").decode()
        return Appeared(loop, (f[0], f[1]), f[2].decode(), int(f[4]), place, finished, ability)

    def died(loop: int, f: _Fields) -> Died:
        killer = None if f.get(5) is None else (f[5], f[6])
        return Died(loop, (f[0], f[1]), (f[3] * scale, f[4] * scale), f[2], killer)

    readers: dict[int, Callable[[int, _Fields], TrackerEvent]] = {
        0: _stats,
        1: lambda loop, f: appeared(loop, f, finished=True),
        2: died,
        3: lambda loop, f: Transferred(loop, (f[0], f[1]), f[3]),
        4: lambda loop, f: Changed(loop, (f[0], f[1]), f[2].decode()),
        5: lambda loop, f: Researched(loop, f[0], f[1].decode()),
        6: lambda loop, f: appeared(loop, f, finished=False),
        7: lambda loop, f: Finished(loop, (f[0], f[1])),
    }
    stream, clock, loop = iter(data), 0, 0
    while length_hint(stream):
        clock = signed(clock + read_value(stream))
        loop = max(loop, clock)
        kind, fields = read_value(stream), read_value(stream)
        if kind in readers:
            yield readers[kind](loop, fields)


def signed(loop: int) -> int:
    """A count of loops that went below zero is stored as one just under 2 ** 32."""
    return (loop + 2**31) % 2**32 - 2**31


def _stats(loop: int, fields: _Fields) -> Stats:
    score = {index: max(value, 0) for index, value in fields[1].items()}

    def total(*indices: int) -> int:
        return sum(score.get(index, 0) for index in indices)

    return Stats(
        loop,
        player=fields[0],
        minerals=score[0],
        gas=score[1],
        mineral_income=score[2],
        gas_income=score[3],
        workers=score[4],
        supply_used=score[29] / SUPPLY_SCALE,
        supply_cap=score[30] / SUPPLY_SCALE,
        army=total(11, 14),
        economy=total(12, 15),
        tech=total(13, 16),
        in_progress=total(*range(5, 11)),
        lost=total(*range(17, 23)),
    )
