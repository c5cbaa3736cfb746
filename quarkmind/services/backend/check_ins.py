"""How roles and bots tell other processes that they are alive."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple, NoReturn, TypeAlias

from quarkmind.model.record import SECOND

log = logging.getLogger(__name__)

States: TypeAlias = Mapping[str, str | None]
"""By `role/NAME` or `bot/CHARACTER/SHARDS`. None withdraws a name."""

RUNNING, SHADOW, CONNECTING, STOPPED = "running", "shadow", "connecting", "stopped"
OFFLINE = "is offline: "
"""The cause follows. Any other state also says what is wrong, as a phrase after the bot's name."""

_EVERY = 1.5  # seconds
_SILENT_AFTER = 6 * SECOND


class CheckIn(NamedTuple):
    state: str
    age: int
    """In milliseconds."""

    @property
    def fresh(self) -> bool:
        return self.age < _SILENT_AFTER


async def keep_checking_in(
    write: Callable[[States], Awaitable[None]], states: Callable[[], States]
) -> NoReturn:
    task = asyncio.current_task()
    while True:
        try:
            await write(states())
        except Exception as error:  # the work itself meets the outage too, and reports it
            log.debug("could not check in", extra={"cause": repr(error)})
        if task and task.cancelling():  # in Python 3.11, Redis's client can swallow it
            raise asyncio.CancelledError
        await asyncio.sleep(_EVERY)
