"""Opens what an embedded command needs, and closes it again."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from quarkmind.app.dispatcher import Responder
from quarkmind.app.embedded import EmbeddedRunner, Listener
from quarkmind.app.pipelines import PROCESSORS
from quarkmind.app.replay import Replay
from quarkmind.app.settings import Settings
from quarkmind.model.errors import InputError
from quarkmind.sinks.sqlite import SqliteStore


@contextmanager
def open_runner(home: Path | None, listener: Listener | None) -> Iterator[EmbeddedRunner]:
    """The one runner that may write to `home`. With no home, nothing is kept."""
    with ExitStack() as stack:
        if home:
            try:
                home.mkdir(mode=0o700, parents=True, exist_ok=True)
                stack.enter_context(FileLock(home / "runner.lock", timeout=0))
            except Timeout:
                raise InputError(home, "another QuarkMind process is running on it") from None
            except OSError as error:
                raise InputError(home, f"cannot be used as a home: {error.strerror}") from None
        store = stack.enter_context(closing(SqliteStore(home)))
        yield EmbeddedRunner(PROCESSORS, store, listener)


@contextmanager
def open_replay(settings: Settings, listener: Listener | None) -> Iterator[Replay]:
    with (
        open_runner(settings.home, listener) as runner,
        Replay(runner, responder(settings), settings.model_concurrency) as replay,
    ):
        yield replay


def responder(settings: Settings) -> Responder | None:
    if settings.model is None:
        return None
    from quarkmind.sinks.llm import LanguageModel  # importing litellm takes seconds

    return LanguageModel(settings.model, settings.api_base, settings.model_timeout).respond
