"""One self-contained page: what a character would have said, how often, and at what cost."""

import math
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from quarkmind.model.record import DAY, SECOND
from quarkmind.sinks.reports.files import write_page
from quarkmind.sinks.reports.pages import render_page
from quarkmind.sinks.reports.rehearsal.tally import Tally

_MONTH = 30  # days
_MOST_BARS = 60


class Pricing(NamedTuple):
    model: str
    per_token: tuple[float, float] | None
    """Dollars for a prompt token and for an answer token, if known."""


def write_rehearsal(path: Path, tally: Tally, pricing: Pricing | None) -> None:
    # Less than a day is taken as a whole day's talk: an hour's rush does not last all month.
    days = max(tally.span_in_days, 1)
    prompt, completion = (n * _MONTH / days for n in (tally.prompt_tokens, tally.completion_tokens))
    price = pricing and pricing.per_token
    page = render_page(
        "rehearsal/page.html.j2",
        {"when": _when},
        tally=tally,
        days=days,
        pricing=pricing,
        monthly_tokens=prompt + completion,
        monthly_dollars=prompt * price[0] + completion * price[1] if price else None,
        bars=_bars(tally),
    )
    write_page(path, page)


def _when(at: int, form: str = "%d %b %Y") -> str:
    return (
        datetime.fromtimestamp(at / SECOND, UTC).strftime(form).removeprefix("0" * (form[1] == "d"))
    )


def _bars(tally: Tally) -> list[tuple[int, Counter[str]]]:
    """Actions by day, or by several days where there are many."""
    if not tally.days or tally.first is None:
        return []
    days = range(min(tally.first // DAY, *tally.days), max(tally.last // DAY, *tally.days) + 1)
    step = math.ceil(len(days) / _MOST_BARS)
    bars = [(day * DAY, Counter[str]()) for day in days[::step]]
    for day, counts in tally.days.items():
        bars[(day - days.start) // step][1].update(counts)
    return bars
