"""Messages: `quarkmind chat find`, and `chat why` for one of them."""

from quarkmind.console.pages.visit import Content, Visit
from quarkmind.services.chat import inquiry
from quarkmind.services.chat.messages import Wanted

_SHOWN = 20


async def content(visit: Visit) -> Content:
    key, message = visit.given("key"), visit.given("message")
    words, unknown = visit.given("q") or "", None
    if message or "/channels/" in words:
        try:
            cases = await inquiry.why(visit.backend, message or words, key)
        except inquiry.NoRecord as error:
            cases, unknown = [], error.cause
        return {"searching": False, "cases": cases, "unknown": unknown}
    cases = await inquiry.find(
        visit.backend, Wanted(words, visit.given("person") or ""), key, _SHOWN
    )
    return {
        "searching": True,
        "cases": cases,
        "full": len(cases) == _SHOWN,
        "never_recorded": inquiry.NEVER_RECORDED,
    }
