"""Starts or finds the game's client, and exchanges protobuf messages with it."""

import asyncio
import socket
import subprocess
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from aiohttp import ClientError, ClientSession, ClientWebSocketResponse, WSMsgType
from google.protobuf.message import DecodeError  # type: ignore[import-untyped, unused-ignore]
from loguru import logger
from s2clientprotocol import sc2api_pb2 as api
from sc2 import maps, paths

from quarkmind.model.errors import InputError, QuarkMindError

HOST = "127.0.0.1"

_STARTUP_SECONDS, _HANDSHAKE_SECONDS = 180, 10
_LARGEST_MESSAGE = 32_000_000
_NOT_INSTALLED = (
    "StarCraft II is not installed here, or is older than 3.16.1. "
    "Set SC2PATH to its folder, or give --port for a client that is already running."
)


class GameLost(QuarkMindError):
    """The client has gone, or no longer makes sense."""


class Refused(GameLost):
    """The client would not do what it was asked."""


class Client:
    """The protocol allows one request at a time."""

    def __init__(self, websocket: ClientWebSocketResponse) -> None:
        self._websocket = websocket
        self.status: int = api.unknown

    @property
    def is_over(self) -> bool:
        return self.status in (api.ended, api.quit)

    async def ask(self, **request: Any) -> Any:
        """Send one request, named as the protocol names it, and return its response."""
        (name,) = request
        try:
            await self._websocket.send_bytes(api.Request(**request).SerializeToString())
            message = await self._websocket.receive()
            if message.type != WSMsgType.BINARY:
                raise GameLost("the game closed its connection")
            response = api.Response.FromString(message.data)
        except (OSError, ClientError):
            raise GameLost("the game closed its connection") from None
        except DecodeError:
            raise GameLost("the game sent something that is not its protocol") from None
        if response.HasField("status"):
            self.status = response.status
        answer = getattr(response, name)
        if not response.HasField(name):  # beside a result, `error` holds mere warnings
            cause = "; ".join(response.error) or "it gave no reason"
        elif name in ("create_game", "join_game") and answer.HasField("error"):
            cause = answer.error_details or type(answer).Error.Name(answer.error)
        else:
            return answer
        raise Refused(f"the game refused {name}: {cause[:300]}")


@asynccontextmanager
async def open_client(port: int | None) -> AsyncIterator[Client]:
    """The client that listens on this port of this machine or, with none, a new one."""
    async with ClientSession() as session:
        if port:
            yield Client(await _connect(session, port))
            return
        with _launched(port := _free_port()) as process:
            try:
                yield Client(await _when_ready(session, port, process))
            finally:
                await session.close()  # or the game would wait for us as it shuts down


def find_map_file(name: str) -> Path | None:
    """A file, or a map in the `Maps` folder of an install on this machine."""
    if Path(name).is_file():
        return Path(name).resolve()
    with suppress(QuarkMindError), _install(), suppress(KeyError, OSError):
        return Path(maps.get(name.removesuffix(".SC2Map")).path)
    return None


async def _connect(session: ClientSession, port: int) -> ClientWebSocketResponse:
    try:
        async with asyncio.timeout(_HANDSHAKE_SECONDS):
            url = f"ws://{HOST}:{port}/sc2api"
            return await session.ws_connect(url, max_msg_size=_LARGEST_MESSAGE)
    except (OSError, ClientError):
        cause = f"no game answers there. Start its client with -listen {HOST} -port {port}"
        raise InputError(f"--port {port}", cause) from None


async def _when_ready(
    session: ClientSession, port: int, process: subprocess.Popen[bytes]
) -> ClientWebSocketResponse:
    for _ in range(2 * _STARTUP_SECONDS):
        await asyncio.sleep(0.5)
        if status := process.poll():  # Wine's starter leaves at once, with 0
            raise QuarkMindError(f"StarCraft II stopped as it started, with status {status}")
        with suppress(InputError):
            return await _connect(session, port)
    raise QuarkMindError(f"StarCraft II did not open its API in {_STARTUP_SECONDS} s")


@contextmanager
def _launched(port: int) -> Iterator[subprocess.Popen[bytes]]:
    """As burnysc2 starts it. Its own launcher takes over Ctrl-C, and ends every Wine program."""
    with TemporaryDirectory(prefix="quarkmind-sc2-", ignore_cleanup_errors=True) as scratch:
        with _install():
            install = paths.Paths
            wine = paths.get_runner_args(install.CWD)  # type: ignore[no-untyped-call]
            command = [*wine, install.EXECUTABLE]
            command += ["-listen", HOST, "-port", port, "-dataDir", install.BASE]
            command += ["-tempDir", scratch, "-displayMode", 1]
            quiet = subprocess.DEVNULL
            process = subprocess.Popen(
                list(map(str, command)), cwd=install.CWD, stdout=quiet, stderr=quiet
            )
        try:
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_HANDSHAKE_SECONDS)
            process.kill()


@contextmanager
def _install() -> Iterator[None]:
    logger.disable("sc2")
    try:
        yield
    except (SystemExit, OSError, ValueError):  # burnysc2 exits when it finds no install
        raise QuarkMindError(_NOT_INSTALLED) from None


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])
