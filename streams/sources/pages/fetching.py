"""One request to a site, as its robots.txt allows, and within limits."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

import httpx
from protego import Protego

from quarkmind.streams.sources.pages.page import LARGEST_TEXT

AGENT = "QuarkMind"
_REQUEST_SECONDS, _MOST_REDIRECTS = 20, 5


class Reply(NamedTuple):
    url: httpx.URL
    headers: httpx.Headers
    charset: str | None
    body: bytes


class Absent(Exception):
    """The site has nothing to read there. The message says why."""


class Closed(Absent):
    """It will not show what is there, as when it takes us for an attack."""


class Down(Exception):
    """It may have, at another time."""


class Fetcher:
    def __init__(self, client: httpx.AsyncClient) -> None:
        self._client, self.robots = client, Protego.parse("")

    @property
    def delay(self) -> float:
        """The seconds that the site asks for before each request."""
        return self.robots.crawl_delay(AGENT) or 0

    async def get(self, url: httpx.URL, may_go: Callable[[httpx.URL], bool]) -> Reply:
        """It follows only the redirects that `may_go` allows. Raises `Absent` or `Down`."""
        for _ in range(_MOST_REDIRECTS):
            if not self.robots.can_fetch(str(url), AGENT):
                raise Absent("robots.txt forbids it")
            await asyncio.sleep(self.delay)
            try:
                async with (
                    asyncio.timeout(_REQUEST_SECONDS),
                    self._client.stream("GET", url) as reply,
                ):
                    if not reply.next_request:
                        return Reply(
                            url, reply.headers, reply.charset_encoding, await _body_of(reply)
                        )
                    url = reply.next_request.url.copy_with(fragment=None)
            except (httpx.HTTPError, httpx.InvalidURL, ValueError, TimeoutError) as error:
                raise Down(f"it did not answer ({type(error).__name__})") from None
            if not may_go(url):
                elsewhere = url.copy_with(query=None, userinfo=b"")
                raise Absent(
                    f"it redirects to {elsewhere}, which the character's file does not name"
                )
        raise Absent("it redirects too often")


async def _body_of(reply: httpx.Response) -> bytes:
    if not reply.is_success:
        is_down = reply.is_server_error or reply.status_code in (408, 429)
        refusal = Closed if reply.status_code in (401, 403) else Absent
        raise (Down if is_down else refusal)(f"it answered {reply.status_code}")
    body = bytearray()
    async for chunk in reply.aiter_bytes():
        body += chunk
        if len(body) > LARGEST_TEXT:
            raise Absent(f"it is over the limit of {LARGEST_TEXT:,} bytes")
    return bytes(body)
