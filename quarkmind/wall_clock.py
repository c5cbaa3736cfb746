"""The time of the world outside. Operators never read it."""

import time
from datetime import UTC, datetime


def wall_clock() -> int:
    return time.time_ns() // 1_000_000


def today() -> str:
    """The UTC day, by which budgets are kept."""
    return datetime.now(UTC).date().isoformat()
