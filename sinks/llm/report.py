"""Tells the owner how calls went: in the log, and in the rows that `/status` reads."""

import logging
import math
import re
import time
from collections.abc import Iterable

from quarkmind.model.llm import EMBED, Failure, ModelReply, ModelRequest
from quarkmind.model.spend import LastCall, Ledger
from quarkmind.model.wording import shorten
from quarkmind.sinks.secrets import redact
from quarkmind.wall_clock import wall_clock

log = logging.getLogger(__name__)

_REPEAT_AFTER = 60  # seconds before the same line is logged again
_MOST_LINES = 1000
_LONGEST_QUOTE = 200
_ECHO = 4  # words in a row that a provider's message may not share with the prompt
_IN_JSON = re.compile(r'"message": ?"((?:[^"\\]|\\.)*)"')


class Report:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._logged: dict[str, float] = {}

    async def answered(self, reply: ModelReply) -> None:
        if reply.purpose != EMBED:
            await self._ledger.note(reply.account, LastCall(at=wall_clock(), model=reply.model))

    async def failed(
        self, request: ModelRequest, summary: Failure, detail: str, *, final: bool
    ) -> None:
        """`summary` holds none of the provider's words, as moderators of any server can read it."""
        wanted = "embedding" if request.purpose == EMBED else "answer"
        heading = f"no {wanted} for {request.account}" if final else "still trying"
        fields = {"request": request.id, "purpose": request.purpose, "kind": summary.kind}
        routine = request.quick and summary.kind == "expired"  # the coach has a line of its own
        if self._is_news(f"{heading}: {summary.detail}"):
            level = logging.INFO if routine else logging.WARNING
            log.log(level, "%s: %s", heading, detail, extra=fields)
        if request.purpose != EMBED:
            last = LastCall(at=wall_clock(), failure=summary, final=final)
            await self._ledger.note(request.account, last)

    def lost_images(self, request: ModelRequest, detail: str) -> None:
        if self._is_news("image"):
            log.warning("asking again without an image: %s", detail, extra={"request": request.id})

    def recovered(self, model: str, seconds: float) -> None:
        self._logged.clear()
        log.info("model %s answers again, after %.0f s", model, seconds)

    def _is_news(self, line: str) -> bool:
        now = time.monotonic()
        if now - self._logged.get(line, -math.inf) < _REPEAT_AFTER:
            return False
        if len(self._logged) > _MOST_LINES:
            self._logged.clear()
        self._logged[line] = now
        return True


def quotable(message: str, prompt: Iterable[str]) -> str:
    """The start of a provider's message, without secrets, and cut where it echoes the prompt."""
    inner = _IN_JSON.search(message)
    line = redact(inner[1] if inner else message).partition("\n")[0][:_LONGEST_QUOTE]
    said = " ".join(re.findall(r"\w+", " ".join(prompt)))
    words = list(re.finditer(r"\w+", line))
    for n in range(len(words) - _ECHO + 1):
        if " ".join(word[0] for word in words[n : n + _ECHO]) in said:
            return shorten(line, words[n].start())
    return line
