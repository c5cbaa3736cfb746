"""Finds the map that a player names: a file, or one that the game has cached."""

from difflib import get_close_matches
from pathlib import PureWindowsPath
from typing import Any

from quarkmind.model.errors import InputError
from quarkmind.streams.sources.sc2.live.client import Client, find_map_file

HOW_TO_GET_MAPS = (
    "To get the ladder maps, log in to StarCraft II and queue for a ladder match once. "
    "For any other map, play a custom game on it."
)

_MOST_NAMED = 12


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
