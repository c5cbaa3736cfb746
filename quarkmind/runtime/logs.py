"""Logs on stderr, as text or as JSON lines. They name keys and offsets, never people's words."""

import json
import logging
import sys
from datetime import UTC, datetime

from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.sinks.secrets import redact

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}
# These report every retry of an outage, which the worker reports once and with its remedy.
_TALKATIVE = ("aiokafka", "faust", "mode", "quarkmind.streams.sources.kafka.member")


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
