"""The lock by which one process at a time runs the processors on a home."""

from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock, Timeout

from quarkmind.model.errors import InputError

_LOCK = "runner.lock"


class HomeInUse(InputError):
    """Another process runs on this home. Records can still reach it through the store's inbox."""


def is_running(home: Path) -> bool:
    """Whether any process runs the processors on this home."""
    try:
        with FileLock(home / _LOCK, timeout=0):
            return False
    except Timeout:
        return True


def locked(home: Path) -> AbstractContextManager[object]:
    """Make the home and take its lock, until the result is left."""
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Not at once, since `is_running` holds the lock for an instant.
        return FileLock(home / _LOCK).acquire(timeout=0.05)
    except Timeout:
        raise HomeInUse(home, "another QuarkMind process is running on it") from None
    except OSError as error:
        raise InputError(home, f"cannot be used as a home: {error.strerror}") from None
