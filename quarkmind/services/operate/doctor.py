"""Checks the stores, every model and the bots' tokens, and says how to mend each."""

import logging
import os
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING

from quarkmind.model.call_settings import LlmSettings
from quarkmind.model.character import Character
from quarkmind.model.errors import InputError, QuarkMindError
from quarkmind.model.llm import FailureKind, ModelRequest, Priority, PromptPart
from quarkmind.model.record import Record
from quarkmind.operators.prompting import MalformedAnswer, object_schema, read_answer
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.runtime.models import unloaded_pool
from quarkmind.runtime.settings import Settings
from quarkmind.services.gateway.platforms import account_name, platform_of
from quarkmind.services.operate.answer_checks import Finding
from quarkmind.services.operate.store_checks import check_deployment, check_home
from quarkmind.sinks.llm import report
from quarkmind.sinks.llm.pool import ModelPool
from quarkmind.sinks.llm.retry import Backoff
from quarkmind.stores.sqlite.ledger import SqliteLedger
from quarkmind.stores.sqlite.store import SqliteStore
from quarkmind.wall_clock import today


async def examine(
    settings: DeploymentSettings, cast: Sequence[Character]
) -> AsyncIterator[Finding]:
    """Changes nothing, but makes one short call to each model that is set."""
    async for finding in (check_deployment if settings.deployed else check_home)(settings):
        yield finding
    async for finding in check_models(settings, cast):
        yield finding
    for character in cast:
        yield await _token(character)


async def _token(character: Character) -> Finding:
    title, variable = "Platform", character.token_variable
    try:
        title = platform_of(character).title
        if not os.environ.get(variable):
            fix = f"To go live, set {variable} to the bot's token."
            return Finding(title, "note", f"no token is set for {character.name}", fix)
        return Finding(title, "ok", f"{character.name} logs in as {await account_name(character)}")
    except QuarkMindError as error:
        return Finding(title, "fail", str(error))


if TYPE_CHECKING:
    from quarkmind.sinks.llm.client import LanguageModel

_PROBE = ModelRequest(
    at=0,
    id="doctor",
    purpose="doctor",
    priority=Priority.ANSWER,
    account="doctor",
    prompt=(PromptPart(role="user", content='Answer with the JSON {"ok": true}.'),),
    answer_schema=object_schema({"ok": {"type": "boolean"}}),
    max_tokens=100,  # as the coach asks, which is the tightest use
    quick=True,
    stock="",
)
_CHECK_THE_SET_UP = "Check --model, --api-base and the provider's key."
_THINK_LESS = "If it is a reasoning model, lower QUARKMIND_REASONING_EFFORT, or choose another."
_FIXES: dict[FailureKind, str] = {
    "truncated": _THINK_LESS,
    "timeout": "Raise QUARKMIND_MODEL_TIMEOUT, or choose a faster model.",
    "budget": "Raise QUARKMIND_DAILY_DOLLARS or QUARKMIND_DAILY_TOKENS.",
}


async def check_models(settings: Settings, cast: Sequence[Character]) -> AsyncIterator[Finding]:
    """Calls each model alone and with no retry, so that a fallback cannot hide a fault."""
    with closing(SqliteStore(None)) as scratch:
        pool = replace(unloaded_pool(settings, SqliteLedger(scratch)), backoff=Backoff(patience=0))
        askers = [(None, None), *((character.model, character.llm) for character in cast)]
        uses = {
            (name, llm.but(fallback_models=())): first
            for first, own in askers
            for name, llm in pool.choices(first, own).items()
        }
        if not uses:
            fix = "To use one, give --model or set QUARKMIND_MODEL."
            yield Finding("Model", "note", "none is set: the playbook and stock lines answer", fix)
        report.log.addHandler(logging.NullHandler())  # the findings say the same
        for (name, llm), first in uses.items():
            try:
                model = pool.load(name, first)
            except InputError as error:
                yield Finding("Model", "fail", str(error), _CHECK_THE_SET_UP)
                continue
            yield await _probe(replace(pool, model=name, api_base=model.api_base, settings=llm))
            for warning in _warnings(model, llm):
                yield warning


async def _probe(pool: ModelPool) -> Finding:
    began = time.monotonic()
    reply = await pool.ask(_PROBE)
    if reply.failure:
        fix = _FIXES.get(reply.failure.kind, _CHECK_THE_SET_UP)
        return Finding("Model", "fail", reply.failure.detail, fix)
    try:
        read_answer(reply.text, Record)
    except MalformedAnswer as problem:
        return Finding("Model", "fail", f"{pool.model} answered, but {problem}", _THINK_LESS)
    answered = f"{pool.model} answered in {time.monotonic() - began:.1f} s"
    if (tokens := reply.usage.completion_tokens) > _PROBE.max_tokens:
        detail = f"{answered}, but took {tokens:,} tokens for one word: a live coach will not wait"
        return Finding("Model", "note", detail, _THINK_LESS)
    return Finding("Model", "ok", answered)


def _warnings(model: "LanguageModel", llm: LlmSettings) -> Iterator[Finding]:
    listing = model.listing
    if listing.prices(llm) is None:
        prompt, answer = (f"${price * 1e6:g}" for price in model.assumed[:2])
        assumed = f"{prompt} and {answer} for a million tokens, unless it reports its cost"
        yield Finding(
            "Price",
            "note",
            f"{model.name} has no price, and counts as {'free' if model.is_local else assumed}",
            "Set QUARKMIND_INPUT_PRICE and QUARKMIND_OUTPUT_PRICE, or input_price and output_price "
            "under a character's [llm]: dollars for a million tokens, or 0 if it is free.",
        )
    if listing.retires:
        tense = "was retired" if listing.retires <= today() else "will be retired"
        fix = f"Its successor is {listing.successor}." if listing.successor else "Choose another."
        detail = f"{model.name} is deprecated, and {tense} on {listing.retires}"
        yield Finding("Support", "note", detail, fix)
