"""Creates and joins a game against the computer, and learns what is fixed for its length."""

from dataclasses import dataclass
from typing import Any, cast

from s2clientprotocol import common_pb2 as common
from s2clientprotocol import sc2api_pb2 as api

from quarkmind.model.errors import QuarkMindError
from quarkmind.model.game.catalog import Race
from quarkmind.model.game.frame import Player, Setup
from quarkmind.streams.sources.sc2.live.client import Client
from quarkmind.streams.sources.sc2.live.maps import choose_map

_OPTIONS = {"raw": True, "score": True, "show_cloaked": True, "show_burrowed_shadows": True}
"""The last two add the shimmer and the ripples that a player sees on the screen."""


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
