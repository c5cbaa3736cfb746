"""A running process seen from outside: its logs, and its metrics and health over HTTP."""

import asyncio
import json
import logging
import sys
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import ExitStack, asynccontextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import TypeAlias

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from quarkmind.model.errors import InputError
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.runtime.metrics import READY
from quarkmind.sinks.secrets import redact

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}
# These report every retry of an outage, which the worker reports once and with its remedy.
_TALKATIVE = ("aiokafka", "faust", "mode", "quarkmind.streams.sources.kafka.member")

log = logging.getLogger(__name__)

_STUCK_AFTER = 60  # seconds without a turn of the event loop


Checks: TypeAlias = Mapping[str, Callable[[], str | None]]
"""What /ready asks, by name. Each gives its problem, if there is one."""


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        level, message = record.levelname.lower(), redact(record.getMessage())
        fields = {
            name: redact(value) if isinstance(value, str) else value
            for name, value in vars(record).items()
            if name not in _STANDARD
        }
        if record.exc_info:
            fields["exception"] = redact(self.formatException(record.exc_info))
        if self._as_json:
            heading = {"time": time, "level": level, "logger": record.name, "message": message}
            return json.dumps(heading | fields, default=str)
        pairs = (f"{name}={json.dumps(value, default=str)}" for name, value in fields.items())
        return " ".join([time, f"{level:<7}", message, *pairs])


def start_logging(settings: DeploymentSettings) -> None:
    """Whatever a call passes as `extra` becomes fields of its line."""
    form = settings.log_format or ("text" if sys.stderr.isatty() else "json")
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(form == "json"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("quarkmind").setLevel(settings.log_level.upper())
    for name in _TALKATIVE:
        debugging = settings.log_level == "debug"
        logging.getLogger(name).setLevel(logging.INFO if debugging else logging.CRITICAL)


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
