"""Flow: the wiring of `quarkmind topology`, with the figures of `lag` and `dead list`."""

from quarkmind.console import diagram
from quarkmind.console.monitor import RATE_WINDOW
from quarkmind.console.pages.visit import Content, Visit
from quarkmind.model.record import SECOND
from quarkmind.runtime.topology import wiring

_JOBS = {
    "chat": "listens, holds back",
    "mind": "remembers, decides",
    "knowledge": "searches documents",
    "game": "coaches, reviews",
    "pool": "calls the model",
}
_SOURCES = {"chat": "Discord, exports", "game": "Games, replays"}


async def content(visit: Visit) -> Content:
    return {
        "wiring": {one["processor"]: one for one in wiring()},
        "diagram": diagram,
        "jobs": _JOBS,
        "sources": _SOURCES,
        "figures": visit.status.figures,
        "rates": visit.rates,
        "window": RATE_WINDOW // SECOND,
    }
