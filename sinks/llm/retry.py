"""When to call a failing model again."""

import math
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from quarkmind.model.llm import ModelReply
from quarkmind.sinks.llm.call import Fault

_LONGEST_REST = 600  # seconds; a provider that names a longer wait is asked again after this
_LAST_CHOICE_FOR = 30  # seconds after a failure, in which the other models are tried first


class Retry(NamedTuple):
    """No reply yet. Until it resumes, the request holds neither a slot nor any of the budget."""

    seconds: float
    resume: Callable[[], Awaitable["Outcome"]]


Outcome: TypeAlias = ModelReply | Retry


@dataclass(frozen=True)
class Backoff:
    """Times are in seconds."""

    first: float = 1
    longest: float = 10
    longest_in_background: float = 300
    patience: float = 90
    """How long an outage is waited out for a request that never expires."""

    def wait(self, failures: int, background: bool) -> float:
        """Doubles each time. The jitter keeps requests that failed together from doing so again."""
        longest = self.longest_in_background if background else self.longest
        return min(self.first * 2.0 ** min(failures - 1, 30), longest) * random.uniform(0.5, 1)


@dataclass
class Health:
    """What the calls of all requests have shown of one model. Times are monotonic."""

    has_answered: bool = False
    fault: Fault | None = None
    """The last transient fault, if no call has got through since."""
    failing_since: float = math.inf
    failed_at: float = -math.inf
    rests_until: float = -math.inf
    """From `Retry-After`, which speaks for every request and not only the one that met it."""

    @property
    def is_last_choice(self) -> bool:
        return self.fault is not None and time.monotonic() - self.failed_at < _LAST_CHOICE_FOR

    def note_answer(self) -> None:
        self.has_answered, self.fault, self.failing_since = True, None, math.inf

    def note_fault(self, fault: Fault) -> None:
        now = time.monotonic()
        if self.fault is None or now - self.failed_at > _LONGEST_REST:
            self.failing_since = now
        self.fault, self.failed_at = fault, now
        if fault.retry_after:
            self.rests_until = max(self.rests_until, now + min(fault.retry_after, _LONGEST_REST))
