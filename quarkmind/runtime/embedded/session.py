"""Opens what an embedded command needs, and closes it again."""

import os
from asyncio import CancelledError
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from quarkmind.model.character import Character
from quarkmind.model.errors import InputError
from quarkmind.runtime.embedded.live import Live
from quarkmind.runtime.embedded.replay import Replay
from quarkmind.runtime.embedded.runner import EmbeddedRunner, Listener
from quarkmind.runtime.models import model_pool
from quarkmind.runtime.settings import Settings
from quarkmind.stores.sqlite.ledger import SqliteLedger
from quarkmind.stores.sqlite.store import SqliteStore
from quarkmind.streams.processor import Processor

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


@contextmanager
def open_runner(
    home: Path | None, listener: Listener | None, only: Sequence[Processor] = ()
) -> Iterator[EmbeddedRunner]:
    """The one runner that may write to `home`. With no home, nothing is kept.

    `only` are the processors that the work needs. A home may hold work for any.
    """
    with ExitStack() as stack:
        if home:
            try:
                home.mkdir(mode=0o700, parents=True, exist_ok=True)
                # Not at once, since `is_running` holds the lock for an instant.
                stack.enter_context(FileLock(home / _LOCK, timeout=0.05))
            except Timeout:
                raise HomeInUse(home, "another QuarkMind process is running on it") from None
            except OSError as error:
                raise InputError(home, f"cannot be used as a home: {error.strerror}") from None
        store = stack.enter_context(closing(SqliteStore(home)))
        if home or not only or os.environ.get("QUARKMIND_PLUGIN"):
            from quarkmind.streams.installed import PROCESSORS  # a fifth of a review's time

            only = PROCESSORS
        yield EmbeddedRunner(only, store, listener, Settings.with_flags().max_skew)


@contextmanager
def open_replay(
    settings: Settings,
    listener: Listener | None,
    cast: Iterable[Character] = (),
    only: Sequence[Processor] = (),
) -> Iterator[Replay]:
    with open_runner(settings.home, listener, only) as runner:
        models = model_pool(settings, SqliteLedger(runner.store), cast)
        with Replay(runner, models) as replay:
            yield replay


@contextmanager
def open_live(
    settings: Settings, home: Path | None, listener: Listener | None, cast: Iterable[Character] = ()
) -> Iterator[Live]:
    with open_runner(home, listener) as runner:
        try:
            models = model_pool(settings, SqliteLedger(runner.store), cast)
            yield Live(runner, models, settings.backfill_pause)
        except (KeyboardInterrupt, CancelledError):
            runner.retract()  # nothing may run here for days
            raise
