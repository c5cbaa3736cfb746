"""The mind processor's rows, from format 1."""

from quarkmind.model.record import DAY, FOREVER, HOUR
from quarkmind.runtime.migration.rows import Rows

TABLES = ("mind.jobs", "mind.questions", "mind.signals")


def upgrade(key: str, rows: Rows) -> None:
    for name, question in rows["mind.questions"].items():
        rows["mind.questions"][name] = {"request": question}
    for name, job in rows["mind.jobs"].items():
        live = job["idle"]["live"]
        until = job["idle"]["at"] + 12 * HOUR if live else FOREVER
        rows["mind.jobs"][name] = {"at": until, "live": live, "request": job}
    for window in rows["mind.signals"].values():
        if days := window.get("days"):
            window["at"] = (max(map(int, days)) + 1) * DAY
