"""One MCP server, through the official SDK. It is connected to when first needed, and again
after it dies or ends the session."""

import asyncio
import logging
import os
from contextlib import AsyncExitStack
from typing import Any

import httpx2
from mcp import (
    Client,
    ConnectionClosedError,
    SessionNotFoundError,
    StdioServerParameters,
    Tool,
    stdio_client,
)
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult

from quarkmind.model.call_settings import McpServer

_LONGEST_WAIT = 120  # seconds; a first start may have to download the server
_MOST_PAGES = 20

# The SDK logs a traceback for each line that is not its protocol, and a line may hold a secret.
for _name in ("mcp", "client"):
    logging.getLogger(_name).setLevel(logging.CRITICAL + 1)


class Connection:
    def __init__(self, server: McpServer) -> None:
        self._server = server
        self._task: asyncio.Task[None] | None = None
        self._ready: asyncio.Future[Client | Exception] | None = None
        self._listed: Client | None = None

    async def tools(self) -> list[Tool]:
        """Servers say in many ways that they have lost a session, and listing is safe to repeat."""
        client = await self._client()
        try:
            return await self._list(client)
        except Exception:
            self._drop(client)
            return await self._list(await self._client())

    async def call(self, tool: str, arguments: dict[str, Any]) -> CallToolResult:
        # Otherwise the SDK lists after the call, and a lost session would not mean "not called".
        if await self._client() is not self._listed:
            await self.tools()
        client = await self._client()
        try:
            return await client.call_tool(tool, arguments)
        except ConnectionClosedError:
            self._drop(client)
            raise
        except SessionNotFoundError:
            self._drop(client)
            await self.tools()
            return await (await self._client()).call_tool(tool, arguments)

    def _drop(self, client: Client) -> None:
        """Other calls may have connected again already, or still await their answers."""
        ready = self._ready
        if self._task and ready and ready.done() and ready.result() is client:
            ready.get_loop().call_later(_LONGEST_WAIT, self._task.cancel)
            self._task = None

    async def _list(self, client: Client) -> list[Tool]:
        tools, cursor = [], None
        for _ in range(_MOST_PAGES):
            page = await client.list_tools(cursor=cursor)
            tools += page.tools
            if not (cursor := page.next_cursor):
                break
        self._listed = client
        return tools

    async def _client(self) -> Client:
        if self._task is None or self._task.done() or self._ready is None:
            self._ready = asyncio.get_running_loop().create_future()
            self._task = asyncio.create_task(self._hold(self._ready))
        client = await asyncio.shield(self._ready)
        if isinstance(client, Exception):
            raise client
        return client

    async def _hold(self, ready: asyncio.Future[Client | Exception]) -> None:
        """The SDK must be entered and left in one task. Cancelling it stops the server."""
        cause: Exception = ConnectionError()
        try:
            async with AsyncExitStack() as stack:
                client = Client(await self._transport(stack), read_timeout_seconds=_LONGEST_WAIT)
                ready.set_result(await stack.enter_async_context(client))
                await asyncio.Future()
        except Exception as error:
            cause = error
        finally:
            if not ready.done():
                ready.set_result(cause)

    async def _transport(self, stack: AsyncExitStack) -> Any:
        server = self._server
        if server.url:
            token = os.environ.get(server.token_variable or "")
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            http = httpx2.AsyncClient(headers=headers, timeout=_LONGEST_WAIT)
            return streamable_http_client(
                server.url, http_client=await stack.enter_async_context(http)
            )
        # The SDK adds PATH, HOME and the like. Bot tokens and model keys stay out.
        env = {name: os.environ[name] for name in server.env if name in os.environ}
        program, *arguments = server.command
        discard = stack.enter_context(open(os.devnull, "w"))  # noqa: PTH123, SIM115
        return stdio_client(
            StdioServerParameters(command=program, args=arguments, env=env), errlog=discard
        )
