"""A made-up game, written as a script of what each side starts and loses."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, pairwise
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from quarkmind.model.game.catalog import TYPES, UPGRADES, Counts, Item, basic
from quarkmind.model.game.clock import loops
from quarkmind.model.game.frame import Player, Result
from quarkmind.model.record import Record
from quarkmind.streams.sources.sc2.replay import tracker
from quarkmind.streams.sources.sc2.replay.file import Recording

_STATS_EVERY = 160
_STARTING_WORKERS = 12
_MINERALS_PER_WORKER, _GAS_PER_GEYSER = 52, 160
_ECONOMY = ("worker", "base", "gas", "supply")
_HOME, _FIELD, _AWAY = (30, 30), (90, 90), (150, 150)


def _loop_of(time: str) -> int:
    minutes, seconds = time.split(":")
    return loops(60 * int(minutes) + int(seconds))


Time = Annotated[int, BeforeValidator(_loop_of)]


class Clash(Record):
    at: Time
    at_home: bool = False
    away: bool = False
    lost: Counts = Field(default_factory=dict)
    killed: Counts = Field(default_factory=dict)
    by: str
    """The enemy type that does the killing."""


class Script(Record):
    map: str
    began: int
    patch: tuple[int, ...]
    length: Time
    result: Result
    player: Player
    opponent: Player
    starts: dict[str, list[Time]]
    """When the player starts each unit, building or upgrade."""
    opponent_starts: dict[str, list[Time]] = Field(default_factory=dict)
    bank: list[tuple[Time, int, int]]
    """Minerals and gas at some times; they move evenly in between."""
    opponent_bank: tuple[int, int] = (200, 100)
    clashes: list[Clash] = Field(default_factory=list)


@dataclass
class _Life:
    tag: tracker.Tag
    item: Item
    owner: int
    start: int
    done: int
    death: float = float("inf")


def sample_script() -> Script:
    text = Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")
    return Script.model_validate(tomllib.loads(text))


def stage(script: Script) -> Recording:
    """Write out the events that the game would have recorded."""
    tags = ((index, 1) for index in count(1))
    lives = [
        *_lives(script.player, script.starts, tags),
        *_lives(script.opponent, script.opponent_starts, tags),
    ]
    events = [
        *(event for life in lives for event in _birth(life, script)),
        *(event for clash in script.clashes for event in _deaths(clash, lives, script)),
        *(
            _stats(loop, player, lives, script)
            for loop in (1, *range(_STATS_EVERY, script.length, _STATS_EVERY), script.length)
            for player in (script.player, script.opponent)
        ),
    ]
    opposite: dict[Result, Result] = {"win": "loss", "loss": "win"}
    return Recording(
        id=f"script{script.began}",
        map=script.map,
        patch=script.patch,
        began=script.began,
        loops=script.length,
        players=(script.player, script.opponent),
        results={
            script.player.number: script.result,
            script.opponent.number: opposite.get(script.result, script.result),
        },
        events=sorted((e for e in events if e.loop <= script.length), key=lambda e: e.loop),
        starts={script.player.number: _HOME, script.opponent.number: _AWAY},
    )


def _lives(
    player: Player, starts: dict[str, list[int]], tags: Iterator[tracker.Tag]
) -> Iterator[_Life]:
    given = [basic(player.race, "base"), *[basic(player.race, "worker")] * _STARTING_WORKERS]
    yield from (_Life(next(tags), item, player.number, 0, 0) for item in given)
    for name, times in starts.items():
        item = TYPES.get(name) or UPGRADES[name]
        yield from (_Life(next(tags), item, player.number, t, t + item.time) for t in times)


def _birth(life: _Life, script: Script) -> Iterator[tracker.TrackerEvent]:
    name, place = life.item.name, _HOME if life.owner == script.player.number else _AWAY
    if name in UPGRADES:
        yield tracker.Researched(life.done, life.owner, name)
    elif life.item.is_building and life.done:
        yield tracker.Appeared(life.start, life.tag, name, life.owner, place, finished=False)
        yield tracker.Finished(life.done, life.tag)
    else:
        yield tracker.Appeared(life.done, life.tag, name, life.owner, place, finished=True)


def _deaths(clash: Clash, lives: list[_Life], script: Script) -> Iterator[tracker.Died]:
    """The sides take turns to fall, half a second apart."""
    own, enemy = script.player.number, script.opponent.number

    def alive(owner: int, name: str) -> list[_Life]:
        mine = (life for life in lives if (life.owner, life.item.name) == (owner, name))
        return [life for life in mine if life.done <= clash.at < life.death]

    killer, place = (
        alive(enemy, clash.by)[-1].tag,
        _HOME if clash.at_home else _AWAY if clash.away else _FIELD,
    )
    for owner, other, fallen in ((own, enemy, clash.lost), (enemy, own, clash.killed)):
        dying = [life for name, n in fallen.items() for life in alive(owner, name)[:n]]
        for turn, life in enumerate(dying):
            life.death = loop = clash.at + 22 * turn + 11 * (owner == enemy)
            yield tracker.Died(loop, life.tag, place, other, killer if owner == own else None)


def _stats(loop: int, player: Player, lives: list[_Life], script: Script) -> tracker.Stats:
    begun = [x for x in lives if x.owner == player.number and x.start <= loop < x.death]
    ready = [life.item for life in begun if life.done <= loop]
    workers, geysers = (sum(item.role == role for item in ready) for role in ("worker", "gas"))
    minerals, gas = _bank(script, loop)
    if player == script.opponent and loop > 1:
        minerals, gas = script.opponent_bank
    return tracker.Stats(
        loop,
        player.number,
        minerals=minerals,
        gas=gas,
        mineral_income=_MINERALS_PER_WORKER * max(workers - 3 * geysers, 0),
        gas_income=_GAS_PER_GEYSER * geysers,
        workers=workers,
        supply_used=sum(life.item.supply for life in begun),
        supply_cap=sum(item.provides for item in ready),
        army=sum(item.value for item in ready if item.fights),
        economy=sum(item.value for item in ready if item.role in _ECONOMY),
        tech=sum(item.value for item in ready if not item.fights and item.role not in _ECONOMY),
        in_progress=sum(life.item.value for life in begun if life.done > loop),
        lost=sum(x.item.value for x in lives if x.owner == player.number and x.death <= loop),
    )


def _bank(script: Script, loop: int) -> tuple[int, int]:
    for (start, minerals, gas), (end, next_minerals, next_gas) in pairwise(script.bank):
        if loop <= end:
            share = (loop - start) / (end - start)
            return (
                round(minerals + share * (next_minerals - minerals)),
                round(gas + share * (next_gas - gas)),
            )
    return script.bank[-1][1:]
