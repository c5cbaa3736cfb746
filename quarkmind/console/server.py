"""Serves the console's pages. It has no route that changes anything."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from contextlib import aclosing
from importlib.resources import files

from aiohttp import web

from quarkmind.console import panels
from quarkmind.console.guard import guard
from quarkmind.console.rates import Rates
from quarkmind.model.errors import InputError, QuarkMindError
from quarkmind.model.game.clock import game_time
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.services.backend.protocol import Backend, open_backend
from quarkmind.services.operate.entries import spell_time
from quarkmind.sinks.reports.pages import render_page
from quarkmind.sinks.secrets import redact

_PAGES: dict[str, tuple[str, Callable[[Backend, panels.Query], Awaitable[panels.Content]]]] = {
    "flow": ("Flow", panels.flow),
    "tap": ("Tap", panels.tap),
    "path": ("Message", panels.path),
    "characters": ("Characters", panels.characters),
    "games": ("Games", panels.games),
    "dead": ("Dead letters", panels.dead),
}
_SCRIPT = files(__package__).joinpath("templates/refresh.js").read_text(encoding="utf-8")
_PATIENCE = 30  # seconds


async def serve(
    settings: DeploymentSettings,
    host: str,
    port: int,
    names: Collection[str],
    notify: Callable[[str], None],
) -> None:
    app = web.Application(middlewares=[guard(host, names)])
    async with open_backend(settings) as backend, aclosing(Rates(backend)) as rates:
        await backend.lag()  # so that a store out of reach is reported at once

        async def page(request: web.Request) -> web.Response:
            name = request.match_info.get("page", "flow")
            if name not in _PAGES:
                raise web.HTTPNotFound
            status, template, content = await _fill(backend, name, request.query)
            html = render_page(
                f"{template}.html.j2",
                {"when": spell_time, "clock": game_time},
                package=__package__,
                pages={path: title for path, (title, _) in _PAGES.items()},
                page=name,
                query=request.query,
                mode="deployed" if settings.deployed else "embedded",
                rates=rates.now() if name == "flow" else {},
                **content,
            )
            return web.Response(
                body=html.encode(errors="replace"), status=status, content_type="text/html"
            )

        async def script(_: web.Request) -> web.Response:
            return web.Response(text=_SCRIPT, content_type="text/javascript")

        app.add_routes(
            [web.get("/", page), web.get("/refresh.js", script), web.get("/{page}", page)]
        )
        await _listen(app, host, port, notify)


async def _fill(
    backend: Backend, name: str, query: panels.Query
) -> tuple[int, str, panels.Content]:
    try:
        return 200, name, await asyncio.wait_for(_PAGES[name][1](backend, query), _PATIENCE)
    except QuarkMindError as error:
        return 400, "problem", {"problem": str(error)}
    except Exception as error:
        return 503, "problem", {"problem": redact(f"The store did not answer: {error!r}")}


async def _listen(
    app: web.Application, host: str, port: int, notify: Callable[[str], None]
) -> None:
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port).start()
        shown = f"[{host}]" if ":" in host else host
        notify(f"The console is at http://{shown}:{runner.addresses[0][1]}/")
        await asyncio.Event().wait()
    except OSError as error:
        raise InputError(f"{host}:{port}", error.strerror or str(error)) from None
    finally:
        await runner.cleanup()
