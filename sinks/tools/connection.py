"""One MCP server, through the official SDK. It is started when first needed, and after it dies."""

import asyncio
import json
import os
from contextlib import AsyncExitStack
from typing import Any

import httpx2
from mcp import Client, ConnectionClosedError, StdioServerParameters, Tool, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent

from quarkmind.model.call_settings import McpServer

_LONGEST_WAIT = 120  # seconds; a first start may have to download the server
_MOST_PAGES = 20


class Connection:
    def __init__(self, server: McpServer) -> None:
        self._server = server
        self._task: asyncio.Task[None] | None = None
        self._ready: asyncio.Future[Client | Exception] | None = None

    async def tools(self) -> list[Tool]:
        try:
            return await self._list()
        except ConnectionClosedError:  # it died while idle, and listing is safe to repeat
            self.close()
            return await self._list()

    async def call(self, tool: str, arguments: dict[str, Any]) -> tuple[str, bool]:
        """The result as text, and whether the tool reported an error."""
        try:
            result = await (await self._client()).call_tool(tool, arguments)
        except ConnectionClosedError:
            self.close()
            raise
        parts = [
            part.text if isinstance(part, TextContent) else f"[{part.type} left out]"
            for part in result.content
        ]
        if not parts and result.structured_content is not None:
            parts = [json.dumps(result.structured_content, ensure_ascii=False)]
        return "\n".join(parts) or "(nothing)", bool(result.is_error)

    def close(self) -> None:
        if self._task:
            self._task.cancel()
        self._task = None

    async def _list(self) -> list[Tool]:
        client, tools, cursor = await self._client(), [], None
        for _ in range(_MOST_PAGES):
            page = await client.list_tools(cursor=cursor)
            tools += page.tools
            if not (cursor := page.next_cursor):
                break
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
