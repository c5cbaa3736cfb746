"""A model pool and its requests, with waits short enough for a test."""

from quarkmind.model.call_settings import LlmSettings
from quarkmind.model.llm import ModelRequest, Priority, PromptPart
from quarkmind.model.spend import SPEND, Spend
from quarkmind.operators.prompting import object_schema
from quarkmind.sinks.llm.pool import ModelPool
from quarkmind.sinks.llm.retry import Backoff
from quarkmind.stores.sqlite.ledger import SqliteLedger
from quarkmind.stores.sqlite.store import SqliteStore
from quarkmind.wall_clock import today, wall_clock

BRISK = Backoff(first=0.01, longest=0.05, longest_in_background=0.05, patience=30)
NO_RETRY = Backoff(patience=0)


def request(name="1", priority=Priority.ANSWER, images=(), system=None, text="hello", **fields):
    opening = [PromptPart(role="system", content=system)] if system else []
    defaults = {
        "at": 0,
        "purpose": "decide",
        "asker": "mind",
        "account": "Ada",
        "stock": "{}",
        "prompt": [*opening, PromptPart(role="user", content=text, images=images)],
        "answer_schema": object_schema({}),
        "max_tokens": 200,
    }
    return ModelRequest(id=name, priority=priority, **defaults | fields)


def fresh_for(seconds):
    return {"at": (now := wall_clock()), "expires": now + int(seconds * 1000)}


def pool(url, model="openai/test", backoff=BRISK, store=None, llm=None, **options):
    """Loaded, so that importing litellm takes none of a request's time."""
    ledger, settings = SqliteLedger(store or SqliteStore(None)), LlmSettings(**llm or {})
    models = ModelPool(ledger, model, url, backoff=backoff, settings=settings, **options)
    models.load(model)
    return models


def spent(store, account="Ada"):
    return Spend.from_json(store.stored_row(SPEND.name, account, today()))


def in_turn(*results, then="{}"):
    """A provider's behaviour: these results, one for each call."""
    remaining = iter(results)
    return lambda _: next(remaining, then)
