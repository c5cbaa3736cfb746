"""Finds where a game really begins, and who plays against whom."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from quarkmind.model.game.catalog import TYPES, Race, fold
from quarkmind.model.game.frame import Result
from quarkmind.streams.sources.sc2.replay.tracker import Appeared, Died, Place, Stats, TrackerEvent

_HANDED_OUT_WITHIN = 16  # loops; a lobby's script takes a few to place everyone's units
_STARTING_WORKERS = range(6, 13)
_MOST_STARTING_BANK = 100
_KILLS_IN_EARNEST = 10  # allies kill a few of each other's units with splash damage


class UnusualStart(Exception):
    """Its message is the cause."""


class Start(NamedTuple):
    loop: int
    """Past 0 if the game opened with a lobby of its own, as GameHeart does."""
    races: Mapping[int, Race]
    places: Mapping[int, Place]


def find_start(events: Sequence[TrackerEvent]) -> Start:
    """Go by what each player is handed, because the details list a lobby's watchers as players,
    and name races in the local language."""
    scored = {event.player for event in events if type(event) is Stats}
    made = [
        (event, TYPES[fold(event.type)])
        for event in events
        if type(event) is Appeared and event.owner in scored and fold(event.type) in TYPES
    ]
    loop = next((event.loop for event, item in made if item.role == "base"), None)
    if loop is None or not any(item.role == "worker" for _, item in made):
        raise UnusualStart("nobody in it starts with a base and workers: it is not a standard game")
    roles: defaultdict[int, Counter[str]] = defaultdict(Counter)
    races, places = {}, {}
    for event, item in made:
        if abs(event.loop - loop) <= _HANDED_OUT_WITHIN and event.finished:
            roles[event.owner][item.role] += 1
            if item.role == "base":
                races[event.owner], places[event.owner] = item.race, event.place
    for player in races:
        handed = roles[player]
        if handed["base"] > 1 or handed.keys() - {"base", "worker", "supply"}:
            raise UnusualStart(_not_ordinary("more than one base and its workers"))
        if handed["worker"] not in _STARTING_WORKERS:
            raise UnusualStart(_not_ordinary(f"{handed['worker']} workers"))
        readings = (e for e in events if type(e) is Stats and e.player == player and e.loop >= loop)
        first = next(readings, None)
        if first is None:
            raise UnusualStart("it ends before the game begins")
        if first.loop <= _HANDED_OUT_WITHIN and first.minerals + first.gas > _MOST_STARTING_BANK:
            raise UnusualStart(_not_ordinary(f"{first.minerals + first.gas:,} in the bank"))
    return Start(loop, dict(sorted(races.items())), places)


def _not_ordinary(what: str) -> str:
    return f"a player begins with {what}, so it is a mod, a mission or a saved game"


def from_start(events: Sequence[TrackerEvent], start: Start) -> list[TrackerEvent]:
    """The events on the game's own clock, without the lobby's statistics."""
    if not start.loop:
        return list(events)
    settled = start.loop + _HANDED_OUT_WITHIN
    return [
        event._replace(loop=0 if event.loop <= settled else event.loop - start.loop)
        for event in events
        if event.loop >= start.loop or type(event) is not Stats
    ]


def find_teams(
    listed: Mapping[int, int], results: Mapping[int, Result], events: Sequence[TrackerEvent]
) -> dict[int, int]:
    """Each player's team. Custom lobbies list foes as one team, and allies as several."""
    winners = [player for player in listed if results[player] == "win"]
    losers = [player for player in listed if results[player] == "loss"]
    if len(set(listed.values())) > 1:
        # Those who win together are allies, whatever the lobby said.
        return {p: listed[winners[0]] if p in winners else team for p, team in listed.items()}
    if winners and losers:
        return {player: int(player not in winners) for player in listed}
    if len(winners) < 2 and _fought_each_other(listed, events):
        return {player: index for index, player in enumerate(listed)}
    return dict(listed)


def _fought_each_other(players: Mapping[int, int], events: Sequence[TrackerEvent]) -> bool:
    owners = {event.tag: event.owner for event in events if type(event) is Appeared}
    kills = Counter((e.killing_player, owners.get(e.tag)) for e in events if type(e) is Died)
    between = sum(kills[a, b] + kills[b, a] for a, b in combinations(players, 2))
    against_others = sum(
        n
        for (killer, owner), n in kills.items()
        if killer in players and owner not in {*players, 0}
    )
    return between >= max(_KILLS_IN_EARNEST, against_others)
