"""Dates, as exports and spreadsheets spell them."""

import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Literal

from dateutil import parser

DateOrder = Literal["day-first", "month-first"]

_TWO_NUMBERS = re.compile(r"(?<![\d:/.-])(\d{1,2})([/.-]) ?(\d{1,2})[/.-] ?\d{2,4}")
_SERIAL = re.compile(r"[45]\d{4}([.,]\d+)?")  # a spreadsheet's days since 1899
_EPOCH = re.compile(r"1\d{9}(\d{3})?")
_DEFAULTS = (datetime(2001, 1, 1, tzinfo=UTC), datetime(2002, 2, 2, tzinfo=UTC))


def order_shown(dates: Iterable[str]) -> DateOrder | None:
    """What the first date that can be read only one way shows. Dots always put the day first."""
    for text in dates:
        if found := _TWO_NUMBERS.search(text):
            if found[2] == "." or int(found[1]) > 12:
                return "day-first"
            if int(found[3]) > 12:
                return "month-first"
    return None


def read_date(text: str, order: DateOrder | None) -> datetime:
    """A time with no zone is taken as UTC. Raises `ValueError` with the cause."""
    if _SERIAL.fullmatch(text):
        days = float(text.replace(",", "."))
        return datetime(1899, 12, 30, tzinfo=UTC) + timedelta(seconds=round(days * 86_400))
    if epoch := _EPOCH.fullmatch(text):
        return datetime.fromtimestamp(int(text) / (1000 if epoch[1] else 1), UTC)
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)

    day_first = False
    if found := _TWO_NUMBERS.search(text):
        first, second, day_first = int(found[1]), int(found[3]), order == "day-first"
        if order is None and first != second:
            raise ValueError("could be either way round: give --dates day-first or month-first")
        if order and (second if day_first else first) > 12:
            raise ValueError(f"is not {order}, as the other dates are")
    try:
        with warnings.catch_warnings(action="error"):  # of a zone's name that it would ignore
            one, other = (parser.parse(text, dayfirst=day_first, default=d) for d in _DEFAULTS)
    except (ValueError, OverflowError, Warning):
        raise ValueError("is not a date; 2026-01-31 18:05 would be") from None
    if one != other:
        raise ValueError("lacks its year, month or day")
    return one
