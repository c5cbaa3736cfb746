"""Gathers each side's whole game from a replay, for the review."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import ceil, dist

from quarkmind.model.game.catalog import LARVA, TYPES, fold
from quarkmind.model.game.frame import Player, Setup
from quarkmind.model.game.hindsight import BUILD_KEPT_FOR, Build, BuildStep, Hindsight, Sample, Side
from quarkmind.streams.sources.sc2.replay.commands import scouting_orders
from quarkmind.streams.sources.sc2.replay.file import Recording
from quarkmind.streams.sources.sc2.replay.ledger import Ledger, Started, Update, is_research
from quarkmind.streams.sources.sc2.replay.tracker import Appeared, Place, Researched, Stats

_MOST_DEATHS = 5000  # so that the last frame fits in a Kafka record
_WARM_UP = 336  # loops of idle clicking, in which only an Overlord is really sent anywhere
_PROXY_SHARE = 0.42  # of the way between the two starts; a third base is nearer than that
_PROXY_DISTANCE = 50
# An inject's larvae drop one after another, at one Hatchery.
_INJECT_LARVAE, _LARVA_GAP, _LARVA_SPREAD = 3, 5, 6


def hindsight(recording: Recording, setup: Setup, own: Ledger) -> Hindsight:
    enemy = None
    if setup.one_on_one:
        enemy = side(recording, setup.opponents[0], Ledger(recording, setup.opponents[0]))
    return Hindsight(
        own=side(recording, setup.player, own),
        enemy=enemy if enemy and enemy.samples else None,
        notes=recording.notes,
    )


def side(recording: Recording, player: Player, ledger: Ledger) -> Side:
    number, until = player.number, recording.commands_until
    made = [
        event
        for event in recording.events
        if type(event) is Appeared and event.owner == number and 0 < event.loop <= BUILD_KEPT_FOR
    ]
    readings = sorted(update.stats for update in ledger.updates.values() if update.stats)
    habits = recording.habits.get(number)
    appeared, gone = _comings_and_goings(ledger)
    return Side(
        samples=tuple(_sample(recording, stats) for stats in readings),
        deaths=tuple(ledger.deaths[:_MOST_DEATHS]),
        build=_build(recording, player, ledger),
        first_made=ledger.first_made,
        upgrades=tuple(
            (event.loop, event.upgrade)
            for event in recording.events
            if type(event) is Researched and event.player == number and is_research(event)
        ),
        start=recording.starts.get(number),
        made=appeared,
        gone=gone,
        sites=tuple(ledger.sites),
        injects=tuple(_injects([event for event in made if event.type == LARVA])),
        tumors=tuple(event.loop for event in made if event.type.startswith("CreepTumor")),
        mules=tuple(event.loop for event in made if event.type == "MULE"),
        chronos=ledger.boosts.casts if number in recording.commands else None,
        scouts=scouts(recording, player),
        commands_until=until,
        apm=recording.apm.get(number) if player.human else None,
        screens=tuple(habits.screens) if habits else None,
        recalls=tuple(map(tuple, habits.recalls.values())) if habits else None,
    )


def _comings_and_goings(ledger: Ledger) -> list[dict[str, tuple[int, ...]]]:
    series = [defaultdict[str, list[int]](list) for _ in range(2)]
    for loop in sorted(ledger.updates):
        # A change of mode takes a unit off the count and puts it back.
        net: Counter[str] = Counter()
        for group, name, change in ledger.updates[loop].changes:
            if group == "units" and name in TYPES and TYPES[name].role != "worker":
                net[name] += change
        for name, change in net.items():
            series[change < 0][name] += [loop] * abs(change)
    return [{name: tuple(times) for name, times in one.items() if times} for one in series]


def build_order(recording: Recording, player: Player) -> Build:
    """What the player started in the first ten minutes: workers, units, buildings and upgrades."""
    return _build(recording, player, Ledger(recording, player))


def scouts(recording: Recording, player: Player) -> tuple[int, ...] | None:
    enemies = _enemy_starts(recording, player)
    if player.number not in recording.commands or not enemies:
        return None
    home = recording.starts[player.number]
    sent = scouting_orders(recording.commands[player.number], home, enemies)
    return tuple(loop for loop in sent if player.race == "Zerg" or loop >= _WARM_UP)


def _enemy_starts(recording: Recording, player: Player) -> list[Place]:
    enemies = (other.number for other in recording.players if other.team != player.team)
    return [recording.starts[number] for number in enemies if number in recording.starts]


def _sample(recording: Recording, stats: Stats) -> Sample:
    return Sample(
        loop=stats.loop,
        workers=stats.workers,
        supply=stats.supply_used,
        bank=stats.minerals + stats.gas,
        income=recording.per_minute(stats.mineral_income + stats.gas_income),
        army=stats.army,
        economy=stats.economy,
        tech=stats.tech,
        in_progress=stats.in_progress,
        lost=stats.lost,
        supply_cap=stats.supply_cap,
    )


def _build(recording: Recording, player: Player, ledger: Ledger) -> Build:
    # The statistics are up to seven seconds old, so supply is counted from the units.
    loops = sorted(loop for loop in ledger.updates if loop <= BUILD_KEPT_FOR)
    supplies = [0.0, *accumulate(_supply_change(ledger.updates[loop]) for loop in loops)]
    home, enemies = recording.starts.get(player.number), _enemy_starts(recording, player)
    steps = (step for step in ledger.started if step.loop <= BUILD_KEPT_FOR)
    return tuple(
        BuildStep(
            loop=step.loop,
            supply=ceil(supplies[bisect_left(loops, step.loop)]),
            name=step.name,
            proxy=home is not None and _is_proxy(step, home, enemies),
        )
        for step in sorted(steps, key=lambda step: step.loop)
    )


def _supply_change(update: Update) -> float:
    return sum(
        TYPES[name].supply * change
        for group, name, change in update.changes
        if group in ("units", "pending") and name in TYPES
    )


def _is_proxy(step: Started, home: Place, enemies: Sequence[Place]) -> bool:
    item = TYPES.get(fold(step.name))
    if step.place is None or item is None or not enemies or item.role == "addon":
        return False
    out, left = dist(step.place, home), min(dist(step.place, start) for start in enemies)
    if item.role in ("base", "gas"):  # one that is merely far from home is an expansion
        return left < out / 2
    return out > _PROXY_DISTANCE and out / (out + left) > _PROXY_SHARE


def _injects(larvae: Sequence[Appeared]) -> Iterator[int]:
    """Told from the larvae, because the ability's number changes with the patch."""
    drops: list[list[Appeared]] = []
    for larva in larvae:
        drops = [drop for drop in drops if larva.loop - drop[-1].loop <= _LARVA_GAP]
        drop = next((d for d in drops if dist(d[0].place, larva.place) <= _LARVA_SPREAD), None)
        if drop is None:
            drops.append([larva])
        else:
            drop.append(larva)
            if len(drop) == _INJECT_LARVAE:
                yield larva.loop
