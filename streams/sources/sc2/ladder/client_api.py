"""Reads the client's two open pages: `/ui` names its screens, and `/game` its players and clock."""

import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from math import ceil
from typing import Literal, NamedTuple, TypeVar

from aiohttp import ClientError, ClientSession, ClientTimeout, TCPConnector
from pydantic import BaseModel, Field, ValidationError

from quarkmind.model.errors import InputError
from quarkmind.model.game.catalog import Race
from quarkmind.model.game.clock import LOOPS_PER_SECOND
from quarkmind.model.game.ladder import Entrant

_TIMEOUT_SECONDS = 1
_MOST_BYTES = 64_000
_ADDRESS = re.compile(r"(?:http://)?(?:((?:[\w-]{1,63}\.)*[\w-]{1,63}):)?(\d{1,5})/?", re.ASCII)
_LOADING = "ScreenLoading/ScreenLoading"
_RACES: Mapping[str, Race] = {"Terr": "Terran", "Prot": "Protoss", "Zerg": "Zerg"}

Page = TypeVar("Page", bound=BaseModel)


class _Ui(BaseModel):
    screens: list[str] = Field(alias="activeScreens")


class _Player(BaseModel):
    name: str = Field(max_length=100)
    type: str
    race: str
    result: str


class _Game(BaseModel):
    replay: bool = Field(alias="isReplay")
    seconds: float = Field(alias="displayTime", ge=0, le=86_400)
    players: list[_Player]


class Playing(NamedTuple):
    """A game of two that is loading or running, and is no replay."""

    players: tuple[Entrant, ...]
    loop: int


class ClientApi:
    def __init__(self, session: ClientSession) -> None:
        self._session = session

    async def status(self) -> Playing | Literal["idle", "no answer"]:
        """An answer that makes no sense counts as none."""
        try:
            screens = (await self._get("/ui", _Ui)).screens
            if screens not in ([], [_LOADING]):
                return "idle"
            game = await self._get("/game", _Game)
        except (OSError, ClientError, ValidationError):
            return "no answer"
        # A loading screen also comes after a game, and shows the last one's players at first.
        stale = bool(screens) and game.seconds > 0
        undecided = [one for one in game.players if one.result == "Undecided"]
        if stale or game.replay or not len(undecided) == len(game.players) == 2:
            return "idle"
        players = (
            Entrant(
                name=_untagged(one.name), race=_RACES.get(one.race), human=one.type != "computer"
            )
            for one in undecided
        )
        return Playing(tuple(players), ceil(game.seconds * LOOPS_PER_SECOND))

    async def _get(self, path: str, page: type[Page]) -> Page:
        async with self._session.get(path, allow_redirects=False) as response:
            body = b""
            while part := await response.content.read(_MOST_BYTES - len(body)):
                body += part
        return page.model_validate_json(body)


def client_url(address: str) -> str:
    """From `PORT` or `HOST:PORT`."""
    found = _ADDRESS.fullmatch(address.strip())
    if not found or not 0 < int(found[2]) < 2**16:
        raise InputError(f"--client {address}", "give the game's PORT, or its HOST:PORT")
    return f"http://{found[1] or '127.0.0.1'}:{int(found[2])}"


@asynccontextmanager
async def open_client_api(url: str) -> AsyncIterator[ClientApi]:
    async with ClientSession(
        url,
        connector=TCPConnector(force_close=True),
        timeout=ClientTimeout(total=_TIMEOUT_SECONDS),
        raise_for_status=True,
    ) as session:
        yield ClientApi(session)


def _untagged(name: str) -> str:
    """Replays are read without clan tags, and names must compare."""
    return re.sub(r"^[<\[][^>\]]*[>\]]\s*(<sp/>)?", "", name) or name
