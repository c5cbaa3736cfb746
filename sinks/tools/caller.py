"""Answers the pool's requests for tools, within their limits."""

import asyncio
import json
import logging
import os
from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING

from cachetools import TTLCache

from quarkmind.model.call_settings import McpServer, Tools
from quarkmind.model.character import Character
from quarkmind.model.errors import needs_extra
from quarkmind.model.llm import LIST_TOOLS, Failure, FailureKind, ModelReply, ModelRequest, ToolCall
from quarkmind.model.mind.records import ToolList, ToolSpec
from quarkmind.model.record import DAY, SECOND
from quarkmind.model.spend import Ledger, call_mark
from quarkmind.sinks.tools.results import result_text
from quarkmind.wall_clock import wall_clock

if TYPE_CHECKING:
    from quarkmind.sinks.tools.connection import Connection

log = logging.getLogger(__name__)

_REST = 60  # seconds for which a server that could not be reached is left out
_LONGEST_DESCRIPTION, _LONGEST_SCHEMA = 600, 6000
_SHORTEST_SECRET = 6
_UNKNOWN = "it is not known whether it took effect"


class _Refused(Exception):
    """Its message holds nothing that came from a server."""

    def __init__(self, detail: str, kind: FailureKind = "unusable") -> None:
        super().__init__(detail)
        self.kind = kind


class ToolCaller:
    """Uses only the servers and tools of the character files that this process has read itself.

    A record can name a tool, but cannot say what is started or where a call goes.
    """

    def __init__(self, ledger: Ledger, cast: Iterable[Character] = ()) -> None:
        self._ledger = ledger
        self._files = {character.key: character.tools for character in cast}
        self._connections: dict[tuple[str, str], Connection] = {}
        self._resting: TTLCache[tuple[str, str], bool] = TTLCache(maxsize=10_000, ttl=_REST)

    async def respond(self, request: ModelRequest, call: ToolCall) -> ModelReply:
        if request.purpose == LIST_TOOLS:
            servers = dict.fromkeys(name.partition(".")[0] for name in call.tools)
            found = await asyncio.gather(*(self._list(request, call, one) for one in servers))
            tools = ToolList(tools=tuple(tool for its in found for tool in its))
            return ModelReply.to(request, text=tools.model_dump_json())
        try:
            return ModelReply.to(request, text=await self._call(request, call))
        except _Refused as cause:
            return ModelReply.to(request, failure=Failure(kind=cause.kind, detail=str(cause)))

    async def _list(self, request: ModelRequest, call: ToolCall, server: str) -> list[ToolSpec]:
        if (place := (request.account, server)) in self._resting:
            return []
        try:
            connection = await self._connect(*place)
            async with asyncio.timeout(_seconds(request, call)):
                listed = {f"{server}.{tool.name}": tool for tool in await connection.tools()}
        except Exception as error:
            self._resting[place] = True
            log.warning("%s goes without the tools of %s: %s", *place, _cause(error))
            return []
        settings, specs = self._files[request.account].servers[server], []
        for name in (name for name in call.tools if name.partition(".")[0] == server):
            tool = listed.get(name)
            schema = _hide(json.dumps(tool.input_schema), settings) if tool else ""
            if tool and len(schema) <= _LONGEST_SCHEMA:
                about = _hide(tool.description or "", settings)[:_LONGEST_DESCRIPTION]
                specs.append(ToolSpec(name=name, description=about, parameters=json.loads(schema)))
            else:
                cause = "its schema is too long" if tool else "its server has no such tool"
                log.warning("%s is not offered %s: %s", request.account, name, cause)
        return specs

    async def _call(self, request: ModelRequest, call: ToolCall) -> str:
        name, file = call.tools[0], self._files.get(request.account, Tools())
        if name not in file.use:
            raise _Refused("the character file that this process has read does not name the tool")
        server, _, tool = name.partition(".")
        connection, seconds = await self._connect(request.account, server), _seconds(request, call)
        once = call.once or not file.use[name].read_only
        if once and request.expires is None:
            raise _Refused("it may have side effects, and this is a rehearsal")
        # Noted before the call: after a crash the request is still pending, and comes here again.
        if once and await self._ledger.tally(*call_mark(request)) > 1:
            raise _Refused(f"a restart interrupted the call, and {_UNKNOWN}", "provider")
        if seconds <= 0:
            raise _Refused("there was no time left to call it", "expired")
        if await self._ledger.tally(wall_clock() // DAY, request.account) > call.per_day:
            raise _Refused(f"today's {call.per_day} tool calls are spent", "budget")
        try:
            async with asyncio.timeout(seconds):
                result = await connection.call(tool, call.arguments)
        except Exception as error:
            kind: FailureKind = "timeout" if isinstance(error, TimeoutError) else "provider"
            raise _Refused(_cause(error) + f", and {_UNKNOWN}" * once, kind) from None
        # One more than the limit, so that the mind can tell that it was cut.
        text = result_text(result.model_dump(mode="json", by_alias=True))
        text = _hide(text, file.servers[server])[: call.longest + 1]
        if result.is_error:
            raise _Refused(text, "refused")
        return text

    async def _connect(self, character: str, name: str) -> "Connection":
        server = self._files.get(character, Tools()).servers.get(name)
        if not (server and (server.command or server.url)):
            raise _Refused("name the character's file in QUARKMIND_TOOL_FILES, and restart")
        if (character, name) not in self._connections:
            try:  # importing the SDK takes over a second
                module = await asyncio.to_thread(import_module, f"{__package__}.connection")
            except ImportError:
                raise _Refused(f"an MCP server {needs_extra('mcp')}") from None
            self._connections.setdefault((character, name), module.Connection(server))
        return self._connections[character, name]


def _seconds(request: ModelRequest, call: ToolCall) -> float:
    if request.expires is None:
        return call.seconds
    return min(call.seconds, (request.expires - wall_clock()) / SECOND)


def _cause(error: BaseException) -> str:
    """Others' messages are left out, as they may quote an address or a secret."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, _Refused):
        return str(error)
    if isinstance(error, TimeoutError):
        return "the server did not answer in time"
    if isinstance(error, FileNotFoundError):
        return "the server's command was not found"
    return f"the server failed ({type(error).__name__})"


def _hide(text: str, server: McpServer) -> str:
    """Take out what the server was given, in case it says it back."""
    given = [os.environ.get(name or "", "") for name in (*server.env, server.token_variable)]
    for secret in sorted([*given, server.url or ""], key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "***").replace(json.dumps(secret)[1:-1], "***")
    return text.encode(errors="replace").decode()
