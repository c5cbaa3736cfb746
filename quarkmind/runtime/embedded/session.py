"""Opens what an embedded command needs, and closes it again."""

import os
from asyncio import CancelledError
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from quarkmind.model.character import Character
from quarkmind.runtime.embedded.live import Live
from quarkmind.runtime.embedded.lock import locked
from quarkmind.runtime.embedded.replay import Replay
from quarkmind.runtime.embedded.runner import EmbeddedRunner, Listener
from quarkmind.runtime.models import model_pool
from quarkmind.runtime.settings import Settings
from quarkmind.stores.sqlite.ledger import SqliteLedger
from quarkmind.stores.sqlite.store import SqliteStore
from quarkmind.streams.installed import PROCESSORS
from quarkmind.streams.processor import Processor


@contextmanager
def open_runner(
    home: Path | None, listener: Listener | None, only: Sequence[Processor] = ()
) -> Iterator[EmbeddedRunner]:
    """The one runner that may write to `home`. With no home, nothing is kept.

    `only` are the processors that the work needs. A home may hold work for any.
    """
    with ExitStack() as stack:
        if home:
            stack.enter_context(locked(home))
        store = stack.enter_context(closing(SqliteStore(home)))
        if home or not only or os.environ.get("QUARKMIND_PLUGIN"):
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
