"""What a month like a rehearsal would cost, with each character at its own model."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from quarkmind.model.call_settings import LlmSettings
from quarkmind.model.character import Budget, Character
from quarkmind.model.knowledge.records import HOSTED
from quarkmind.model.llm import CHARACTERS_PER_TOKEN, STOCK
from quarkmind.model.rehearsal import MONTH, CharacterCost, Cost, Forecast, Period, Range
from quarkmind.services.rehearsal.period import (
    Channels,
    choose_period,
    daily_amounts,
    monthly,
    spread_of,
)
from quarkmind.services.rehearsal.tally import Tally
from quarkmind.sinks.llm.pool import ModelPool

if TYPE_CHECKING:
    from quarkmind.sinks.llm.listing import Prices


class _Amounts:
    """Dollars or tokens, by channel and hour."""

    def __init__(self) -> None:
        self.usual = defaultdict[tuple[str, int], float](float)
        self.most = defaultdict[tuple[str, int], float](float)
        """With each stock line taken as the longest post that a model is allowed."""

    def add(self, where: tuple[str, int], usual: float, more: float) -> None:
        self.usual[where] += usual
        self.most[where] += usual + more

    def wanted(self, channels: Channels, period: Period) -> "_Wanted":
        usual, most = (monthly(one, channels, period) for one in (self.usual, self.most))
        return _Wanted(usual._replace(high=most.high), daily_amounts(self.usual, period))


class _Wanted(NamedTuple):
    """What would be used if there were no budget."""

    month: Range
    days: list[float]


def forecast(
    tally: Tally, cast: Sequence[Character], models: ModelPool, price: str | None = None
) -> Forecast | None:
    """`price` names a model to price every character at. None if no message was heard."""
    if not tally.channels:
        return None
    period = choose_period(tally.channels, tally.names)
    all_dollars, all_tokens, characters = [], [], []
    for character in cast:
        dollars, tokens = _Amounts(), _Amounts()
        choices = models.choices(character.model, character.llm)
        spent = tally.spending.of(character.key)
        names = [price] if price else [*dict.fromkeys([*[*choices][:1], *(x[0] for x in spent)])]
        # Prices that the owner set describe the model in use or, with none, the one to price.
        own = LlmSettings() if choices else character.llm.over(models.settings)
        prices = {name: _prices(name, choices.get(name, own)) for name in names if name != STOCK}
        for (model, channel, hour), used in spent.items():
            more = used.decisions * character.longest_post / CHARACTERS_PER_TOKEN * (model == STOCK)
            tokens.add((channel, hour), used.prompt_tokens + used.answer_tokens, more)
            if rate := prices.get(price or model):
                listed = used.prompt_tokens * rate.prompt + used.answer_tokens * rate.answer
                paid = used.dollars if price in (None, model) else listed
                dollars.add((channel, hour), paid, more * rate.answer)
        all_dollars.append(dollars.wanted(tally.channels, period))
        all_tokens.append(tokens.wanted(tally.channels, period))
        unpriced = tuple(name for name, rate in prices.items() if rate is None)
        budget = _least(character.budget, models.total)
        cost = _cost(all_dollars[-1] if prices and not unpriced else None, all_tokens[-1], budget)
        answers, posts = (tally.spoke[character.key, kind] for kind in ("answers", "unprompted"))
        characters.append(
            CharacterCost(character.name, tuple(prices), unpriced, answers, posts, cost)
        )

    budgets = Budget(
        dollars=sum(one.budget.dollars for one in cast),
        tokens=sum(one.budget.tokens for one in cast),
    )
    costs = [one.cost for one in characters]
    together = _together(all_dollars) if all(cost.dollars for cost in costs) else None
    total = _cost(together, _together(all_tokens), _least(budgets, models.total))
    hosted = any((one.embeddings or "").startswith(HOSTED) for one in cast)
    return Forecast(period, spread_of(period), _within_parts(total, costs), characters, hosted)


def _together(parts: Sequence[_Wanted]) -> _Wanted:
    days = zip(*(part.days for part in parts), strict=True)
    return _Wanted(_sum(part.month for part in parts), [*map(sum, days)])


def _sum(ranges: Iterable[Range]) -> Range:
    low, likely, high = zip(*ranges, strict=True)
    return Range(sum(low), None if None in likely else sum(likely), sum(high))


def _prices(model: str, settings: LlmSettings) -> "Prices | None":
    from quarkmind.sinks.llm.listing import Listing  # importing litellm takes seconds

    return Listing(model).prices(settings)


def _least(one: Budget, other: Budget) -> Budget:
    return Budget(dollars=min(one.dollars, other.dollars), tokens=min(one.tokens, other.tokens))


def _cost(dollars: _Wanted | None, tokens: _Wanted, budget: Budget) -> Cost:
    """Whichever of a budget's two caps is reached first holds both amounts down."""
    capped = [(tokens, budget.tokens), *([(dollars, budget.dollars)] if dollars else [])]
    wanted = [(amounts.month, cap * MONTH) for amounts, cap in capped]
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
        reaches_cap=min(shares) < 1 or any(max(one.days) > cap for one, cap in capped),
        dollars_uncapped=wanted[1][0].high if dollars else None,
    )


def _within_parts(total: Cost, parts: Sequence[Cost]) -> Cost:
    """One character's budget may hold it down while the others have room to spare."""
    if not any(part.reaches_cap for part in parts):
        return total

    def limited(whole: Range, each: Iterable[Range | None]) -> Range:
        low, likely, high = _sum(filter(None, each))
        likely = whole.likely and min(whole.likely, likely or 0)
        return _ordered(min(whole.low, likely or low), likely, min(whole.high, high))

    return total._replace(
        dollars=total.dollars and limited(total.dollars, (part.dollars for part in parts)),
        tokens=limited(total.tokens, (part.tokens for part in parts)),
        reaches_cap=True,
    )


def _ordered(low: float, likely: float | None, high: float) -> Range:
    ends = [low, high] if likely is None else [low, likely, high]
    return Range(min(ends), likely, max(ends))
