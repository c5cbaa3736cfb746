"""How this machine's clock stands to Discord's, which dates the messages."""

from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime

from aiohttp import TraceConfig, TraceRequestEndParams

from quarkmind.model.record import MINUTE, SECOND
from quarkmind.model.wording import spell_lead, spell_length

_NOTICED = 30 * SECOND  # a response is dated to the second, and takes a while to come
_LATE = 2 * MINUTE
_LATENESS_SHOWN = 15 * MINUTE


class DiscordClock:
    """It is read from the `Date` of each response."""

    def __init__(self, local: Callable[[], int]) -> None:
        self._local = local
        self.ahead = 0
        """By how much this machine's is ahead. 0 while the two are close."""
        self._sent = self._arrived = self._asked = 0
        self.trace = TraceConfig()
        self.trace.on_request_end.append(self._read_date)

    def now(self) -> int:
        return self._local() - self.ahead

    def is_doubtful_after(self, sent: int) -> bool:
        """Note a live message. True if it seems so late that the date is worth asking for."""
        self._sent, self._arrived = sent, self._local()
        if doubtful := self._late_by > _LATE and abs(self._arrived - self._asked) > MINUTE:
            self._asked = self._arrived
        return doubtful

    @property
    def _late_by(self) -> int:
        return self._arrived - self.ahead - self._sent

    def trouble(self) -> str | None:
        if self.ahead:
            return f"runs on a clock that is {spell_lead(self.ahead)} Discord's"
        if self._late_by > _LATE and self._local() - self._arrived < _LATENESS_SHOWN:
            late = spell_length(self._late_by)
            return f"heard its last message {late} after it was sent: check the machine's clock"
        return None

    async def _read_date(self, _session: object, _: object, end: TraceRequestEndParams) -> None:
        headers = end.response.headers
        with suppress(KeyError, ValueError):
            dated = parsedate_to_datetime(headers["Date"]).timestamp()
            ahead = self._local() - int(dated * SECOND)
            # A cached file keeps its old date. Small changes would reorder messages.
            if "Age" not in headers and abs(ahead - self.ahead) > _NOTICED:
                self.ahead = ahead if abs(ahead) > _NOTICED else 0
