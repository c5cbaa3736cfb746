"""Answers every request: from a model, from the built-in responder, or with a failure."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from quarkmind.model.call_settings import LlmSettings
from quarkmind.model.character import Budget, Character
from quarkmind.model.errors import InputError
from quarkmind.model.knowledge.records import HOSTED, pack_vectors
from quarkmind.model.llm import (
    CHARACTERS_PER_TOKEN,
    EMBED,
    EXPIRED,
    REPAIR,
    STOCK,
    Failure,
    ModelReply,
    ModelRequest,
    Priority,
    Usage,
)
from quarkmind.model.spend import Ledger
from quarkmind.sinks.embedding.onnx import local_vectors
from quarkmind.sinks.llm.attempts import Attempts, Budgets, Candidate, Shared, seconds_left
from quarkmind.sinks.llm.report import Report
from quarkmind.sinks.llm.retry import Backoff, Health, Outcome, Retry
from quarkmind.sinks.tools.caller import ToolCaller

if TYPE_CHECKING:
    from quarkmind.sinks.llm.client import LanguageModel

_OF_ONE_MODEL = ("vision", "input_price", "output_price")
_MALFORMED = Failure(kind="malformed", detail="an answer was malformed, and a repair was asked for")
_QUERY_SECONDS = 5  # for the vector of a question, as its answer waits


@dataclass
class ModelPool:
    ledger: Ledger
    model: str | None = None
    api_base: str | None = None
    timeout: float = 60
    concurrency: int = 4
    total: Budget = field(default_factory=Budget)
    settings: LlmSettings = field(default_factory=LlmSettings)
    backoff: Backoff = field(default_factory=Backoff)
    on_call: Callable[[str, str, float], None] = lambda *_: None
    """Told each call's model, outcome and seconds."""
    cast: Iterable[Character] = ()
    """The characters whose MCP servers may be used."""

    def __post_init__(self) -> None:
        self._models: dict[tuple[str, str | None], LanguageModel] = {}
        self._embedders: dict[str, LanguageModel] = {}
        self._health: defaultdict[LanguageModel, Health] = defaultdict(Health)
        self._tools = ToolCaller(self.ledger, self.cast)
        budgets, report = Budgets(self.ledger, self.total), Report(self.ledger)
        self._shared = Shared(budgets, report, self.backoff, self.timeout, self.on_call)

    def calls_a_model(self, request: ModelRequest) -> bool:
        return bool(request.model or self.model or request.tool)

    def choices(self, model: str | None, own: LlmSettings | None) -> dict[str, LlmSettings]:
        """The models for an asker with this model and these settings, in order of preference.

        Vision and prices describe one model, so they do not pass to another.
        """
        if (first := model or self.model) is None:
            return {}
        own, blank = own or LlmSettings(), dict.fromkeys(_OF_ONE_MODEL)
        choices = {}
        for name in (first, *(own.over(self.settings).fallback_models or ())):
            default = self.settings if name == self.model else self.settings.but(**blank)
            choices[name] = (own if name == first else own.but(**blank)).over(default)
        return choices

    def load(self, name: str, first: str | None = None) -> "LanguageModel":
        """Raises `InputError` for an unknown provider or a missing key.

        `first` is the model that this one is a fallback for.
        """
        if (place := self._place(name, first)) not in self._models:
            from quarkmind.sinks.llm.client import LanguageModel  # importing litellm takes seconds

            self._models.setdefault(place, LanguageModel(*place))
        return self._models[place]

    async def respond(self, request: ModelRequest) -> Outcome:
        """A reply, or when to try again. A failed call is a reply too."""
        if request.tool:
            return await self._tools.respond(request, request.tool)
        if request.purpose == EMBED:
            return await self._embed(request)
        choices = self.choices(request.model, request.settings)
        if not choices:
            fresh = seconds_left(request) > 0
            return stock_reply(request) if fresh else ModelReply.to(request, failure=EXPIRED)
        if request.purpose == REPAIR:  # only the asker can tell that an answer was no use
            await self._shared.report.failed(request, _MALFORMED, _MALFORMED.detail, final=False)
        candidates, problems, first = [], [], next(iter(choices))
        for name, settings in choices.items():
            try:
                model = self._models.get(self._place(name, first)) or await asyncio.to_thread(
                    self.load, name, first
                )
            except InputError as error:
                problems.append(str(error))
                continue
            call = model.prepare(request, settings)
            candidates.append(Candidate(model, self._health[model], call))
        if problems:
            failure = Failure(kind="unusable", detail="; ".join(problems))
            await self._shared.report.failed(request, failure, failure.detail, final=not candidates)
            if not candidates:
                return ModelReply.to(request, failure=failure)
        return await Attempts(self._shared, request, candidates).next_round()

    async def ask(self, request: ModelRequest) -> ModelReply:
        """Wait for the reply, through any retries. For a caller with no dispatcher."""
        outcome = await self.respond(request)
        while isinstance(outcome, Retry):
            await asyncio.sleep(outcome.seconds)
            outcome = await outcome.resume()
        return outcome

    async def _embed(self, request: ModelRequest) -> Outcome:
        """No fallback model is tried, as its vectors could not be compared with the others."""
        name = request.model or ""
        seconds = math.inf if request.priority == Priority.BACKGROUND else _QUERY_SECONDS
        try:
            if name.startswith(HOSTED):
                model = await asyncio.to_thread(self._load_embedder, name.removeprefix(HOSTED))
                call = model.prepare(request, LlmSettings())
                only = [Candidate(model, self._health[model], call)]
                return await Attempts(self._shared, request, only, seconds).next_round()
            texts = [part.content for part in request.prompt]
            # History waits, so that what a replay finds does not depend on the machine's load.
            async with asyncio.timeout(request.expires and min(seconds, seconds_left(request))):
                vectors = await asyncio.to_thread(local_vectors, name, texts)
            return ModelReply.to(request, model=name, text=pack_vectors(vectors))
        except InputError as error:
            failure = Failure(kind="provider", detail=str(error))
        except TimeoutError:
            failure = EXPIRED
        await self._shared.report.failed(request, failure, failure.detail, final=True)
        return ModelReply.to(request, failure=failure)

    def _load_embedder(self, name: str) -> "LanguageModel":
        from quarkmind.sinks.llm.client import EmbeddingModel

        if name not in self._embedders:
            self._embedders.setdefault(name, EmbeddingModel(*self._place(name, None)))
        return self._embedders[name]

    def _place(self, name: str, first: str | None) -> tuple[str, str | None]:
        """The endpoint is the default model's: other providers' keys must not go there."""
        same = name.split("/")[0] == (self.model or first or name).split("/")[0]
        return name, self.api_base if same else None


def stock_reply(request: ModelRequest) -> ModelReply:
    """Give the answer that came with the request, and estimate what a model would have read."""
    usage = Usage(
        prompt_tokens=request.prompt_length // CHARACTERS_PER_TOKEN,
        completion_tokens=len(request.stock) // CHARACTERS_PER_TOKEN,
        estimated=True,
    )
    return ModelReply.to(request, model=STOCK, text=request.stock, usage=usage)
