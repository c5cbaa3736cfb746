"""Records about wrong clocks."""

from typing import Literal

from quarkmind.model.record import Event
from quarkmind.model.topic import Topic


class ClockSkew(Event):
    """A time ahead of the runner's own was corrected. A server has at most one a minute."""

    ahead: int
    """By how much, in milliseconds."""
    source: str
    """The type of the record that bore it, or `stored clock`."""
    message: str | None = None


class Rewind(Event):
    """The server's stored clock is ahead, and goes back to `at`."""

    type: Literal["rewind"] = "rewind"
    by: int


SKEWS = Topic("chat.skews", ClockSkew)
