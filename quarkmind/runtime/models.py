"""The model pool that the settings describe."""

from collections.abc import Iterable

from quarkmind.model.character import Budget, Character
from quarkmind.model.spend import Ledger
from quarkmind.runtime.settings import Settings
from quarkmind.sinks.llm.pool import ModelPool


def model_pool(settings: Settings, ledger: Ledger, cast: Iterable[Character] = ()) -> ModelPool:
    """Loads the models named so far, so that a missing key is reported before any work."""
    models = ModelPool(
        ledger,
        model=settings.model,
        api_base=settings.api_base,
        timeout=settings.model_timeout,
        concurrency=settings.model_concurrency,
        total=Budget(dollars=settings.daily_dollars, tokens=settings.daily_tokens),
    )
    for name in filter(None, [settings.model, *(character.model for character in cast)]):
        models.load(name)
    return models
