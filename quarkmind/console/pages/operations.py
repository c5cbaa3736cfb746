"""The pages that show what `topology`, `lag`, `dead list`, `chat find` and `chat why` print."""

from quarkmind.console import diagram
from quarkmind.console.pages.visit import RATE_WINDOW, Content, Visit
from quarkmind.model.record import SECOND
from quarkmind.runtime.topology import wiring
from quarkmind.services.chat import inquiry
from quarkmind.services.chat.links import link_in
from quarkmind.services.chat.messages import Wanted
from quarkmind.services.operate.dead_letters import read_letters

_JOBS = {
    "chat": "listens, holds back",
    "mind": "remembers, decides",
    "knowledge": "searches documents",
    "game": "coaches, reviews",
    "pool": "calls the model",
}
_SOURCES = {"chat": "Discord, exports", "game": "Games, replays"}
_LETTERS_SHOWN = 50
_MESSAGES_SHOWN = 20


async def flow_content(visit: Visit) -> Content:
    return {
        "wiring": {one["processor"]: one for one in wiring()},
        "diagram": diagram,
        "jobs": _JOBS,
        "sources": _SOURCES,
        "figures": visit.status.figures,
        "rates": visit.rates,
        "window": RATE_WINDOW // SECOND,
    }


async def dead_content(visit: Visit) -> Content:
    every = await read_letters(visit.backend)
    listed = [letter for letter in every if visit.given("all") or not letter.handled]
    return {
        "letters": listed[::-1][:_LETTERS_SHOWN],
        "listed": len(listed),
        "handled": sum(bool(letter.handled) for letter in every),
        "figures": visit.status.figures,
    }


async def messages_content(visit: Visit) -> Content:
    key, message = visit.given("key"), visit.given("message")
    words, unknown = visit.given("q") or "", None
    if message or (link_in(words) and len(words.split()) == 1):
        try:
            cases = await inquiry.why(visit.backend, message or words, key)
        except inquiry.NoRecord as error:
            cases, unknown = [], error.cause
        return {"searching": False, "cases": cases, "unknown": unknown}
    cases = await inquiry.find(
        visit.backend, Wanted(words, visit.given("person") or ""), key, _MESSAGES_SHOWN
    )
    return {
        "searching": True,
        "cases": cases,
        "full": len(cases) == _MESSAGES_SHOWN,
        "never_recorded": inquiry.NEVER_RECORDED,
    }
