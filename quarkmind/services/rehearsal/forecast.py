"""What a month like a rehearsal would cost, with each character at its own model."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from quarkmind.model.call_settings import LlmSettings
from quarkmind.model.character import Budget, Character
from quarkmind.model.knowledge.records import HOSTED
from quarkmind.model.llm import CHARACTERS_PER_TOKEN, STOCK
from quarkmind.model.rehearsal import MONTH, CharacterCost, Cost, Forecast, Period, Range
from quarkmind.services.rehearsal.period import choose_period, daily_amounts, monthly, spread_of
from quarkmind.services.rehearsal.tally import Tally
from quarkmind.sinks.llm.pool import ModelPool

if TYPE_CHECKING:
    from quarkmind.sinks.llm.listing import Prices


@dataclass
class _Amounts:
    """Dollars or tokens, by the hour."""

    usual: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))
    most: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))
    """With each stock line taken as the longest post that a model is allowed."""

    def add(self, hour: int, usual: float, more: float) -> None:
        self.usual[hour] += usual
        self.most[hour] += usual + more

    def monthly(self, period: Period) -> Range:
        return monthly(self.usual, period)._replace(high=monthly(self.most, period).high)

    def busiest_day(self, period: Period) -> float:
        return max(daily_amounts(self.usual, period))


def forecast(
    tally: Tally, cast: Sequence[Character], models: ModelPool, price: str | None = None
) -> Forecast | None:
    """`price` names a model to price every character at. None if no message was heard."""
    if not tally.hours:
        return None
    period = choose_period(tally.hours, tally.channels.values())
    all_dollars, all_tokens, characters = _Amounts(), _Amounts(), []
    for character in cast:
        dollars, tokens = _Amounts(), _Amounts()
        choices, spent = (
            models.choices(character.model, character.llm),
            tally.spending.of(character.key),
        )
        names = [price] if price else [*dict.fromkeys([*[*choices][:1], *spent])]
        # Prices that the owner set describe the model in use or, with none, the one to price.
        own = LlmSettings() if choices else character.llm.over(models.settings)
        prices = {name: _prices(name, choices.get(name, own)) for name in names if name != STOCK}
        for model, hours in spent.items():
            rate = prices.get(price or model)
            longest = character.longest_post / CHARACTERS_PER_TOKEN if model == STOCK else 0
            for hour, used in hours.items():
                more = used.decisions * longest
                for amounts in (tokens, all_tokens):
                    amounts.add(hour, used.prompt_tokens + used.answer_tokens, more)
                if rate:
                    listed = used.prompt_tokens * rate.prompt + used.answer_tokens * rate.answer
                    paid = used.dollars if price in (None, model) else listed
                    for amounts in (dollars, all_dollars):
                        amounts.add(hour, paid, more * rate.answer)
        unpriced = tuple(name for name, rate in prices.items() if rate is None)
        budget = _least(character.budget, models.total)
        cost = _cost(dollars if prices and not unpriced else None, tokens, budget, period)
        answers, posts = (tally.spoke[character.key, kind] for kind in ("answers", "unprompted"))
        characters.append(
            CharacterCost(character.name, tuple(prices), unpriced, answers, posts, cost)
        )

    budgets = Budget(
        dollars=sum(one.budget.dollars for one in cast),
        tokens=sum(one.budget.tokens for one in cast),
    )
    costs = [one.cost for one in characters]
    priced = all(cost.dollars for cost in costs)
    total = _cost(
        all_dollars if priced else None, all_tokens, _least(budgets, models.total), period
    )
    hosted = any((one.embeddings or "").startswith(HOSTED) for one in cast)
    return Forecast(period, spread_of(period), _within_parts(total, costs), characters, hosted)


def _prices(model: str, settings: LlmSettings) -> "Prices | None":
    from quarkmind.sinks.llm.listing import Listing  # importing litellm takes seconds

    return Listing(model).prices(settings)


def _least(one: Budget, other: Budget) -> Budget:
    return Budget(dollars=min(one.dollars, other.dollars), tokens=min(one.tokens, other.tokens))


def _cost(dollars: _Amounts | None, tokens: _Amounts, budget: Budget, period: Period) -> Cost:
    """Whichever of a budget's two caps is reached first holds both amounts down."""
    capped = [(tokens, budget.tokens), *([(dollars, budget.dollars)] if dollars else [])]
    wanted = [(amounts.monthly(period), cap * MONTH) for amounts, cap in capped]
    shares = [
        min([1.0, *(cap / amount for each, cap in wanted if (amount := each[end]))])
        for end in range(len(Range._fields))
    ]
    held = [
        _ordered(low * shares[0], likely and likely * shares[1], high * shares[2])
        for (low, likely, high), _ in wanted
    ]
    return Cost(
        dollars=held[1] if dollars else None,
        tokens=held[0],
        dollar_cap=budget.dollars * MONTH,
        token_cap=budget.tokens * MONTH,
        reaches_cap=min(shares) < 1 or any(one.busiest_day(period) > cap for one, cap in capped),
        dollars_uncapped=wanted[1][0].high if dollars else None,
    )


def _within_parts(total: Cost, parts: Sequence[Cost]) -> Cost:
    """One character's budget may hold it down while the others have room to spare."""
    if not any(part.reaches_cap for part in parts):
        return total

    def limited(whole: Range, each: Iterable[Range | None]) -> Range:
        low, likely, high = (
            sum(filter(None, end)) for end in zip(*filter(None, each), strict=True)
        )
        likely = whole.likely and min(whole.likely, likely)
        return _ordered(min(whole.low, likely or low), likely, min(whole.high, high))

    return total._replace(
        dollars=total.dollars and limited(total.dollars, (part.dollars for part in parts)),
        tokens=limited(total.tokens, (part.tokens for part in parts)),
        reaches_cap=True,
    )


def _ordered(low: float, likely: float | None, high: float) -> Range:
    ends = [low, high] if likely is None else [low, likely, high]
    return Range(min(ends), likely, max(ends))
