"""The routes that an orchestrator polls: /metrics, /health and /ready."""

import asyncio
import json
import logging
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import TypeAlias

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from quarkmind.model.errors import InputError
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.runtime.logs import start_logging
from quarkmind.runtime.metrics import READY

log = logging.getLogger(__name__)

_STUCK_AFTER = 60  # seconds without a turn of the event loop


Checks: TypeAlias = Mapping[str, Callable[[], str | None]]
"""What /ready asks, by name. Each gives its problem, if there is one."""


class Health:
    """Healthy while the event loop turns, and ready while no part has a problem."""

    def __init__(self) -> None:
        self.parts: dict[str, Callable[[], str | None]] = {}
        """Each says what keeps it from working, or None. Called from the server's thread."""
        self._pulse = time.monotonic()

    async def keep_pulse(self) -> None:
        while True:
            self._pulse = time.monotonic()
            await asyncio.sleep(5)

    def health(self) -> dict[str, str]:
        stuck = time.monotonic() - self._pulse > _STUCK_AFTER
        return {"process": "its event loop is stuck" if stuck else "ok"}

    def readiness(self) -> dict[str, str]:
        return self.health() | {name: ask() or "ok" for name, ask in list(self.parts.items())}


class _Routes(BaseHTTPRequestHandler):
    timeout = 10

    def __init__(self, health: Health, *args: object) -> None:
        self._reports = {"/health": health.health, "/ready": health.readiness}
        super().__init__(*args)  # type: ignore[arg-type]

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        if path == "/metrics":
            for part, state in self._reports["/ready"]().items():
                READY.labels(part).set(state == "ok")
            self._answer(200, CONTENT_TYPE_LATEST, generate_latest())
        elif path in self._reports:
            report = self._reports[path]()
            status = 200 if set(report.values()) == {"ok"} else 503
            self._answer(status, "application/json", json.dumps(report).encode())
        else:
            self._answer(404, "text/plain", b"Try /metrics, /health or /ready.\n")

    def log_message(self, *_: object) -> None:
        """Probes come every few seconds, and would drown the log."""

    def _answer(self, status: int, kind: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        with suppress(ConnectionError):  # a probe that has timed out
            self.end_headers()
            self.wfile.write(body)


@asynccontextmanager
async def monitored(settings: DeploymentSettings, checks: Checks) -> AsyncIterator[Health]:
    """Start structured logs and, if `settings.metrics` names a port, serve the routes."""
    start_logging(settings)
    health = Health()
    health.parts |= checks
    with ExitStack() as stack:
        stack.callback(asyncio.create_task(health.keep_pulse()).cancel)
        if settings.metrics:
            host, _, port = settings.metrics.rpartition(":")
            try:
                server = ThreadingHTTPServer(
                    (host or "127.0.0.1", int(port)), partial(_Routes, health)
                )
            except (OSError, OverflowError) as error:
                raise InputError(f"--metrics {settings.metrics}", str(error)) from None
            stack.enter_context(server)
            # A thread of its own, so that it still answers when the event loop does not.
            Thread(target=server.serve_forever, daemon=True).start()
            stack.callback(server.shutdown)
            log.info("serving metrics", extra={"port": server.server_port})
        yield health
