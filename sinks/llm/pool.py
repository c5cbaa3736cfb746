"""Answers every request: from a model, from the built-in responder, or with a failure."""

import asyncio
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from quarkmind.model.character import Budget
from quarkmind.model.errors import InputError
from quarkmind.model.llm import Failure, ModelReply, ModelRequest, Priority
from quarkmind.model.spend import Ledger, Spend
from quarkmind.sinks.llm.stock import stock_reply
from quarkmind.wall_clock import today, wall_clock

if TYPE_CHECKING:
    from quarkmind.sinks.llm.client import LanguageModel

BACKGROUND_SHARE = 0.8
"""Background work may use this much of a budget, so that it stops first."""

_EXPIRED = Failure(kind="expired", detail="its time ran out before the model answered")


@dataclass
class ModelPool:
    ledger: Ledger
    model: str | None = None
    api_base: str | None = None
    timeout: float = 60
    concurrency: int = 4
    total: Budget = field(default_factory=Budget)
    _models: dict[str, "LanguageModel"] = field(default_factory=dict)
    _calls: set[asyncio.Future[None]] = field(default_factory=set)

    def calls_a_model(self, request: ModelRequest) -> bool:
        return bool(request.model or self.model)

    def load(self, name: str) -> "LanguageModel":
        """Raises `InputError` for an unknown provider or a missing key."""
        if name not in self._models:
            from quarkmind.sinks.llm.client import LanguageModel  # importing litellm takes seconds

            # The endpoint is the default model's: other providers' keys must not go there.
            same = self.model is None or name.split("/")[0] == self.model.split("/")[0]
            self._models[name] = LanguageModel(name, self.api_base if same else None)
        return self._models[name]

    async def respond(self, request: ModelRequest) -> ModelReply:
        """Never raises for a failed call."""
        if self._seconds_left(request) <= 0:
            return ModelReply.to(request, failure=_EXPIRED)
        name = request.model or self.model
        if name is None:
            return stock_reply(request)
        try:
            model = self._models.get(name) or await asyncio.to_thread(self.load, name)
        except InputError as error:
            return ModelReply.to(request, failure=Failure(kind="unusable", detail=str(error)))

        day, most = today(), model.greatest_cost(request)
        while passed := await self.ledger.charge(day, request.account, most, self._caps(request)):
            if not self._calls:
                whose = (
                    "the total budget" if passed == "total" else f"the budget of {request.account}"
                )
                detail = f"{whose} for {day} (UTC) is spent"
                return ModelReply.to(request, failure=Failure(kind="budget", detail=detail))
            # Calls in flight hold more than they will use, so the budget may not be spent yet.
            await asyncio.wait(self._calls, return_when=asyncio.FIRST_COMPLETED)
        self._calls.add(settled := asyncio.get_running_loop().create_future())
        try:
            return await self._call(model, request, day, most)
        finally:
            self._calls.discard(settled)
            settled.set_result(None)

    async def _call(
        self, model: "LanguageModel", request: ModelRequest, day: str, most: Spend
    ) -> ModelReply:
        left = self._seconds_left(request)
        try:
            reply = await asyncio.wait_for(model.call(request), min(left, self.timeout))
        except TimeoutError:
            # The reservation stands: the provider may bill for a call that we gave up on.
            late = Failure(kind="timeout", detail=f"no answer in {self.timeout:g} s")
            failure = _EXPIRED if left < self.timeout else late
            return ModelReply.to(request, model=model.name, failure=failure)
        used = reply.usage.prompt_tokens + reply.usage.completion_tokens
        settlement = Spend(tokens=used - most.tokens, dollars=reply.usage.cost - most.dollars)
        await self.ledger.charge(day, request.account, settlement)
        return reply

    def _seconds_left(self, request: ModelRequest) -> float:
        return (request.expires - wall_clock()) / 1000 if request.expires else self.timeout

    def _caps(self, request: ModelRequest) -> tuple[Budget, Budget]:
        share = BACKGROUND_SHARE if request.priority == Priority.BACKGROUND else 1
        own, total = (
            Budget(dollars=cap.dollars * share, tokens=int(cap.tokens * share))
            for cap in (request.budget, self.total)
        )
        return own, total
