"""Who may look. The console shows people's messages."""

import hmac
import os
import secrets
from collections.abc import Collection
from contextlib import suppress
from ipaddress import ip_address

from aiohttp import BasicAuth, web
from aiohttp.typedefs import Handler, Middleware

from quarkmind.model.errors import InputError

TOKEN_VARIABLE = "QUARKMIND_CONSOLE_TOKEN"
_SHORTEST_TOKEN = 16
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'unsafe-inline'; img-src data:; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def secret_path() -> str:
    """The start of every page's path. It is the token, unless the owner has set one of their own.

    A cookie would also be sent to other users' servers on this machine.
    """
    return "" if os.environ.get(TOKEN_VARIABLE) else f"/{secrets.token_urlsafe(24)}"


def guard(bound_to: str, names: Collection[str], path: str) -> Middleware:
    """Raises `InputError` for an address beyond loopback with no token."""
    token, local = os.environ.get(TOKEN_VARIABLE, ""), _is_loopback(bound_to)
    if (token or not local) and len(token) < _SHORTEST_TOKEN:
        cause = f"set {TOKEN_VARIABLE} to a secret of at least {_SHORTEST_TOKEN} characters"
        raise InputError(f"--host {bound_to}", cause)
    known = {name.lower() for name in (bound_to, *names)}

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        # A site that points its own name at this address must not be able to read the page.
        host = _host_of(request)
        if not (host in known or _is_loopback(host) or (not local and _is_address(host))):
            raise web.HTTPForbidden(text="Unknown Host. Name it with --allow-host.\n")
        if token and not hmac.compare_digest(_offered(request), token.encode()):
            raise web.HTTPUnauthorized(headers={"WWW-Authenticate": 'Basic realm="QuarkMind"'})
        if not hmac.compare_digest(request.raw_path.encode()[: len(path)], path.encode()):
            raise web.HTTPForbidden(text="Open the link that `quarkmind console` printed.\n")
        response = await handler(request)
        response.headers.update(_HEADERS)
        return response

    return check


def _host_of(request: web.Request) -> str:
    with suppress(ValueError):
        return (request.url.host or "").lower()
    return ""


def _offered(request: web.Request) -> bytes:
    """A bearer token, or the password of a browser's sign-in."""
    header = request.headers.get("Authorization", "")
    with suppress(ValueError):
        return str(BasicAuth.decode(header, "utf-8").password).encode()
    return header.removeprefix("Bearer ").encode(errors="replace")


def _is_address(host: str) -> bool:
    with suppress(ValueError):
        return bool(ip_address(host).version)
    return False


def _is_loopback(host: str) -> bool:
    return host == "localhost" or (_is_address(host) and ip_address(host).is_loopback)
