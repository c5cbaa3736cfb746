"""The model pool that the settings describe."""

from collections.abc import Iterable
from dataclasses import replace

from quarkmind.model.character import Budget, Character
from quarkmind.model.spend import Ledger
from quarkmind.runtime.settings import Settings
from quarkmind.sinks.llm.pool import ModelPool
from quarkmind.sinks.llm.retry import Backoff
from quarkmind.streams.sources.files.character_file import character_paths, read_characters


def model_pool(settings: Settings, ledger: Ledger, cast: Iterable[Character] = ()) -> ModelPool:
    """Loads the models named so far, so that a missing key is reported before any work."""
    cast = list(cast)
    # A deployment mounts its folder of characters before there is one in it.
    paths = character_paths(settings.tool_files) if settings.tool_files else []
    trusted = read_characters(paths) if paths else []
    models = replace(unloaded_pool(settings, ledger), cast=[*trusted, *cast])
    for first, own in [(None, None), *((character.model, character.llm) for character in cast)]:
        for name in models.choices(first, own):
            models.load(name, first)
    return models


def unloaded_pool(settings: Settings, ledger: Ledger) -> ModelPool:
    return ModelPool(
        ledger,
        model=settings.model,
        api_base=settings.api_base,
        timeout=settings.model_timeout,
        concurrency=settings.model_concurrency,
        total=Budget(dollars=settings.daily_dollars, tokens=settings.daily_tokens),
        settings=settings.llm,
        backoff=Backoff(patience=settings.model_patience),
        on_call=_count_call,
    )


def _count_call(model: str, outcome: str, seconds: float) -> None:
    from quarkmind.runtime.metrics import count_call  # a command with no model starts sooner

    count_call(model, outcome, seconds)
