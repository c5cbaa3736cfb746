"""Serves the console's pages. It has no route that changes anything."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection, Coroutine, Mapping
from contextlib import aclosing
from importlib.resources import files
from typing import Any, NamedTuple

from aiohttp import web

from quarkmind.console.guard import guard, secret_path
from quarkmind.console.pages import characters, games, operations, tap
from quarkmind.console.pages.visit import Content, Monitor, Visit
from quarkmind.model.errors import InputError, QuarkMindError
from quarkmind.model.game import findings, wording
from quarkmind.model.game.clock import game_time
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.runtime.topology import TOPICS
from quarkmind.services.backend.opening import open_backend
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.operate.status import Status, StatusReader
from quarkmind.sinks.reports.pages import chart_script, render_page
from quarkmind.sinks.secrets import redact

log = logging.getLogger(__name__)


class Page(NamedTuple):
    title: str
    content: Callable[[Visit], Coroutine[Any, Any, Content]]
    needs: Collection[str] = ("Kafka", "Redis")

    def outage(self, status: Status) -> str | None:
        down = [name for name in status.unreachable if name in self.needs]
        return f"This page needs {' and '.join(down)}." if down else None


_PAGES = {
    "flow": Page("Flow", operations.flow_content, needs=()),
    "path": Page("Messages", operations.messages_content),
    "tap": Page("Tap", tap.content),
    "characters": Page("Characters", characters.content, needs=("Redis",)),
    "games": Page("Games", games.content),
    "dead": Page("Dead letters", operations.dead_content),
}
_FILTERS: Mapping[str, Callable[..., object]] = {
    "total": lambda figures, names: sum(figures[name] for name in names),
    "clock": game_time,
    "drill_note": findings.drill_note,
    "verdict": wording.verdict,
}
_PATIENCE = 30  # seconds
_UNREADABLE = "The store could not be read. The doctor command may tell why."


class _Console:
    def __init__(self, backend: Backend, monitor: Monitor, mode: str) -> None:
        self._backend, self._monitor, self._mode = backend, monitor, mode

    async def page(self, request: web.Request) -> web.Response:
        name = request.match_info.get("page", "flow")
        if name not in _PAGES:
            raise web.HTTPNotFound
        code, content = await self._fill(_PAGES[name], request.query)
        shared: Content = {"pages": _PAGES, "page": name, "mode": self._mode, "problem": None}
        shared |= {"query": request.query, "topics": sorted(TOPICS), "topic": tap.USUAL_TOPIC}
        return await self._render(name, shared | content, code)

    async def status(self, _: web.Request) -> web.Response:
        return await self._render("status", {})

    async def _render(self, name: str, content: Content, code: int = 200) -> web.Response:
        status = await self._monitor.status()
        html = render_page(f"{name}.html.j2", _FILTERS, __package__, status=status, **content)
        return web.Response(
            body=html.encode(errors="replace"), status=code, content_type="text/html"
        )

    async def _fill(self, page: Page, query: Mapping[str, str]) -> tuple[int, Content]:
        """Keeps an eye on the status meanwhile, since a query to a dead service hangs."""
        reading: asyncio.Task[Content] | None = None
        try:
            for _ in range(_PATIENCE):
                status = await self._monitor.status()
                if outage := page.outage(status):
                    return 503, {"problem": outage}
                visit = Visit(self._backend, query, status, self._monitor.rates())
                reading = reading or asyncio.create_task(page.content(visit))
                if (await asyncio.wait([reading], timeout=1))[0]:
                    return 200, reading.result()
            return 503, {"problem": "That takes too long here. Narrow it, or use its command."}
        except QuarkMindError as error:
            return 400, {"problem": redact(str(error))}
        except Exception as error:
            log.debug("could not read a page", extra={"cause": redact(repr(error))})
            outage = page.outage(await self._monitor.fresh_status())
            return 503, {"problem": outage or _UNREADABLE}
        finally:
            if reading:
                reading.cancel()


async def serve(
    settings: DeploymentSettings,
    host: str,
    port: int,
    names: Collection[str],
    notify: Callable[[str], None],
) -> None:
    """It starts though Kafka or Redis is down, and says so on its pages."""
    path = secret_path()
    app = web.Application(middlewares=[guard(host, names, path)])
    async with (
        open_backend(settings) as backend,
        aclosing(StatusReader(backend, settings)) as reader,
    ):
        console = _Console(
            backend, Monitor(reader), "deployed" if settings.deployed else "embedded"
        )
        refresh = files(__package__).joinpath("templates/refresh.js").read_text(encoding="utf-8")
        app.add_routes(
            [
                web.get(f"{path}/", console.page),
                web.get(f"{path}/status", console.status),
                web.get(f"{path}/refresh.js", _script(refresh)),
                web.get(f"{path}/charts.js", _script(chart_script())),
                web.get(path + "/{page}", console.page),
            ]
        )
        await _listen(app, host, port, path, notify)


def _script(text: str) -> Callable[[web.Request], Awaitable[web.Response]]:
    async def send(_: web.Request) -> web.Response:
        return web.Response(text=text, content_type="text/javascript")

    return send


async def _listen(
    app: web.Application, host: str, port: int, path: str, notify: Callable[[str], None]
) -> None:
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1, handler_cancellation=True)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port).start()
        shown = f"[{host}]" if ":" in host else host
        notify(f"The console is at http://{shown}:{runner.addresses[0][1]}{path}/")
        await asyncio.Event().wait()
    except OSError as error:
        raise InputError(f"{host}:{port}", error.strerror or str(error)) from None
    finally:
        await runner.cleanup()
