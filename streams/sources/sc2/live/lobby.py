"""Finds the map that a player names, and creates or joins a game on it."""

from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import PureWindowsPath
from typing import Any, cast

from s2clientprotocol import common_pb2 as common
from s2clientprotocol import sc2api_pb2 as api

from quarkmind.model.errors import InputError, QuarkMindError
from quarkmind.model.game.catalog import Race
from quarkmind.model.game.frame import Player, Setup
from quarkmind.streams.sources.sc2.live.client import Client, find_map_file

HOW_TO_GET_MAPS = (
    "To get the ladder maps, log in to StarCraft II and queue for a ladder match once. "
    "For any other map, play a custom game on it."
)

_MOST_NAMED = 12

_OPTIONS = {"raw": True, "score": True, "show_cloaked": True, "show_burrowed_shadows": True}
"""The last two add the shimmer and the ripples that a player sees on the screen."""


async def available_maps(client: Client) -> dict[str, dict[str, Any]]:
    """Each map's name, and the fields of `create_game` that start it. Cached ones come first."""
    answer = await client.ask(available_maps={})
    found: dict[str, dict[str, Any]] = {
        name: {"battlenet_map_name": name} for name in sorted(answer.battlenet_map_names)
    }
    for path in sorted(answer.local_map_paths):
        found.setdefault(PureWindowsPath(path).stem, {"local_map": {"map_path": path}})
    return found


async def choose_map(client: Client, wanted: str | None) -> dict[str, Any]:
    """The fields of `create_game` for this map. Case, spaces and a final "LE" do not matter."""
    if wanted and (file := find_map_file(wanted)):
        return {"local_map": {"map_path": str(file)}}
    maps = await available_maps(client)
    if not wanted:
        raise InputError("--map", f"the client is in no game, so name a map. {_offer(list(maps))}")
    if wanted in maps:
        return maps[wanted]
    for spelling in (_letters(wanted), _letters(wanted) + "le"):
        if name := next((name for name in maps if _letters(name) == spelling), None):
            return maps[name]
    nearest = get_close_matches(wanted, maps, n=max(len(maps), 1), cutoff=0)
    raise InputError(wanted, f"no such file, and the game has no such map. {_offer(nearest)}")


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold().removesuffix(".sc2map")))


def _offer(names: list[str]) -> str:
    more = " and more (--list-maps)" if len(names) > _MOST_NAMED else ""
    return f"It has {', '.join(names[:_MOST_NAMED]) or 'none yet'}{more}. {HOW_TO_GET_MAPS}"


@dataclass(frozen=True)
class Lobby:
    map: str | None
    """A file, or the name of a map that the game has."""
    race: Race
    opponent: Race
    difficulty: str
    """As the protocol names it, such as `MediumHard`."""


@dataclass(frozen=True)
class Joined:
    setup: Setup
    info: Any
    """The map's `ResponseGameInfo`."""
    data: Any
    """This patch's `ResponseData`: the names of its types, and what makes each."""


async def join(client: Client, lobby: Lobby, handle: str, name: str) -> Joined:
    """Carry on in the client's game if it has one. Otherwise create one, in real time."""
    version = (await client.ask(ping={})).game_version
    if client.status == api.in_replay:
        raise QuarkMindError("the game is showing a replay; review that with `coach replay`")
    if client.status not in (api.init_game, api.in_game):
        computer = {"type": api.Computer, "race": lobby.opponent, "difficulty": lobby.difficulty}
        await client.ask(
            create_game={
                **await choose_map(client, lobby.map),
                "player_setup": [{"type": api.Participant}, computer],
                "realtime": True,
            }
        )
    if client.status != api.in_game:
        await client.ask(join_game={"race": lobby.race, "options": _OPTIONS, "player_name": name})
    info = await client.ask(game_info={})
    data = await client.ask(data={"unit_type_id": True, "upgrade_id": True})
    number = (await client.ask(observation={})).observation.player_common.player_id
    players = {one.player_id: _player(one) for one in info.player_info if one.type != api.Observer}
    if (player := players.pop(number, None)) is None:
        raise QuarkMindError("the client is only observing this game, so there is nobody to coach")
    setup = Setup(
        player=player.but(handle=handle, name=name),
        opponents=tuple(players.values()),
        map=info.map_name,
        patch=tuple(int(part) for part in version.split(".") if part.isdigit()),
        live=True,
        heard=True,
    )
    return Joined(setup, info, data)


def _player(info: Any) -> Player:
    race = common.Race.Name(info.race_actual or info.race_requested)
    return Player(
        number=info.player_id,
        name=info.player_name or ("Computer" if info.type == api.Computer else "Player"),
        # A random opponent's race is hidden. Nothing but the heading rests on it.
        race=cast(Race, race) if race in ("Protoss", "Zerg") else "Terran",
        handle=f"player-{info.player_id}",
        team=info.player_id,
        human=info.type != api.Computer,
    )
