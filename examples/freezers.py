"""Watches cold stores. A model judges each warm minute, and staff are paged, but not flooded.

docs/tutorial.md takes it from a test to three workers on Kafka.
"""

from dataclasses import dataclass
from typing import Literal

from reactivex import compose

from quarkmind import api

SAFE = -15  # degrees Celsius


class Reading(api.Event):
    freezer: str
    celsius: float
    door_open: bool = False


class Minute(api.Event):
    freezer: str
    readings: tuple[Reading, ...]


class Verdict(api.Record):
    cause: Literal["door", "defrost", "failure"]
    advice: str


class Page(api.Event):
    freezer: str
    cause: str
    advice: str


READINGS = api.Topic("readings", Reading)  # keyed by site, and written by the sensors
PAGES = api.Topic("pages", Page)


@dataclass(frozen=True)
class Tables:
    minutes: api.Table[api.Windows[tuple[Reading, ...]]]
    asked: api.Table[api.Pending[Minute]]
    paged: api.Table[api.Limited[Page]]


@api.stage(emits=Minute)
def find_warm_minutes(tables: Tables) -> api.Operator:
    def if_warm(window: api.Window[Reading, tuple[Reading, ...]]) -> list[Minute]:
        readings = tuple(sorted(window.value, key=lambda reading: reading.at))
        is_warm = any(reading.celsius > SAFE for reading in readings)
        return [Minute(at=window.end, freezer=window.group, readings=readings)] if is_warm else []

    minutes = api.aggregate(
        Reading,
        tables.minutes,
        api.Tumbling(api.MINUTE),
        grace=10 * api.SECOND,
        by=lambda reading: reading.freezer,
        zero=lambda _: (),
        add=lambda readings, reading: (*readings, reading),
    )
    return compose(minutes, api.on(api.Window, if_warm))


@api.stage(emits=Page)
def judge(tables: Tables) -> api.Operator:
    def describe(minute: Minute) -> str:
        lines = (
            f"{r.celsius} C, door {'open' if r.door_open else 'shut'}" for r in minute.readings
        )
        return "A freezer read:\n" + "\n".join(lines) + "\nWhy is it warm? Advise in one sentence."

    def to_page(answered: api.Answered[Minute, Verdict]) -> list[Page]:
        minute, verdict = answered.record, answered.answer
        cause, advice = (verdict.cause, verdict.advice) if verdict else ("unknown", "Go and look.")
        page = Page(at=minute.at, freezer=minute.freezer, cause=cause, advice=advice)
        return [] if cause == "defrost" else [page]

    verdicts = api.ask_model(Minute, tables.asked, prompt=describe, answer=Verdict)
    return compose(verdicts, api.on(api.Answered, to_page))


@api.stage()
def limit_pages(tables: Tables) -> api.Operator:
    return api.rate_limit(
        Page, tables.paged, by=lambda page: page.freezer, count=2, per=api.HOUR, excess="drop"
    )


FREEZERS = api.Processor(
    "freezers", [find_warm_minutes, judge, limit_pages], reads=(READINGS,), writes={Page: PAGES}
)
