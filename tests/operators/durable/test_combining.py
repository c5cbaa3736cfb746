"""Folding in bulk gives what folding one by one does, wherever a batch ends."""

from dataclasses import dataclass, make_dataclass
from itertools import pairwise
from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import Field, field_validator
from reactivex import compose

from quarkmind import api
from quarkmind.model.topic import DEAD_LETTERS
from quarkmind.runtime.engine import Engine
from tests.operators.durable.test_aggregate import END, SOURCE, In, windows


def run(processor, records, cuts=None, topic=SOURCE):
    """The outputs, the stored rows, the newest time, and how many records ran singly."""
    engine, rows, outputs, singly = Engine(processor, max_skew=0), {}, [], 0
    engine.now = 1
    engine.state.load("k", [])
    ends = range(len(records) + 1) if cuts is None else sorted({0, len(records), *cuts})
    for start, stop in pairwise(ends):
        batch = (api.Envelope(topic, "k", record) for record in records[start:stop])
        engine.begin("k")
        for envelope in batch if cuts is None else engine.combined(batch):
            engine.apply(envelope)
            singly += 1
        outputs += ((output.topic, output.payload) for output in engine.end())
        rows |= {row[:3]: row.payload for row in engine.state.take_changes()}
    kept = {place: payload for place, payload in rows.items() if payload}
    return outputs, kept, engine.take_latest(), singly


_STEPS = st.tuples(st.integers(-9, 6), st.sampled_from([*"aaaaabb", "tick", "far"]))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    steps=st.lists(_STEPS, max_size=60),
    cuts=st.sets(st.integers(0, 60), max_size=4),
    shape=st.sampled_from([api.Tumbling(20), api.Hopping(30, 10)]),
    grace=st.sampled_from([0, 7, 20]),
)
def test_any_records_in_any_batches(steps, cuts, shape, grace):
    records = []
    for number, (lead, kind) in enumerate(steps):
        at = 100 + 2 * number + lead + 10**7 * (kind == "far")  # as from a wrong clock
        records.append(api.Tick(at=at) if kind == "tick" else In(at=at, group=kind))
    processor = windows(shape, grace)
    assert run(processor, records, cuts)[:3] == run(processor, records)[:3]


def test_only_the_record_that_opens_a_pane_runs_singly():
    records = [In(at=at) for at in range(100)]
    assert run(windows(api.Tumbling(25)), records, ())[3] == 4


@pytest.mark.parametrize("options", [{"emit": "change"}, {"row": api.Panes}])
def test_not_where_each_record_may_emit(options):
    records = [In(at=at) for at in range(10)]
    assert run(windows(api.Tumbling(25), **options), records, ())[3] == 10


class Change(api.Event):
    by: int


class Stock(api.Record):
    count: int = Field(0, ge=0)
    crates: int = 0

    @field_validator("crates")
    @classmethod
    def _whole_dozens(cls, crates):
        return crates - crates % 12


class Level(api.Event):
    stock: Stock


@dataclass(frozen=True)
class Tables:
    stock: api.Table[api.Windows[Stock]]


CHANGES, LEVELS = api.Topic("changes", Change), api.Topic("levels", Level)


def stocking(add, *later):
    def count(tables: Tables):
        fold = api.aggregate(
            Change, tables.stock, api.Tumbling(10), zero=lambda _: Stock(), add=add
        )
        report = api.on(api.Window, lambda window: [Level(at=window.end, stock=window.value)])
        return compose(fold, report, *later)

    return api.Processor("stock", [count], reads=(CHANGES,), writes={Level: LEVELS})


@pytest.mark.parametrize(
    ("add", "dead", "stock"),
    [
        (lambda stock, change: stock.but(count=stock.count + change.by), 1, Stock(count=27)),
        (lambda stock, change: Stock(count=stock.count + change.by), 1, Stock(count=27)),
        (
            lambda stock, change: stock.but(crates=stock.crates + abs(change.by)),
            0,
            Stock(crates=12),
        ),
    ],
)
def test_a_fold_that_would_not_be_stored_as_it_is_counts_though_a_later_one_mends_it(
    add, dead, stock
):
    records = [*(Change(at=1, by=by) for by in (1, 2, -9, 20, 4)), END]
    outputs, *_ = result = run(stocking(add), records, (), CHANGES)
    assert result[:3] == run(stocking(add), records, None, CHANGES)[:3]
    assert [topic for topic, _ in outputs] == [DEAD_LETTERS] * dead + [LEVELS]
    assert LEVELS.parse(outputs[-1][1]).stock == stock


def folding(row, zero, add):
    def fold(tables):
        return compose(
            api.aggregate(Change, tables.rows, api.Tumbling(10), zero=zero, add=add),
            api.on(api.Window, lambda _: None),
        )

    fold.__annotations__ = {"tables": make_dataclass("T", [("rows", api.Table[api.Windows[row]])])}
    return api.Processor("fold", [fold], reads=(CHANGES,))


def append(shares, change):
    shares.append(10 // change.by)
    return shares


@pytest.mark.parametrize(
    ("row", "zero", "add", "stored"),
    [
        (list[int], list, append, b"[10,5,5,1]"),
        (
            tuple[Any, ...],
            tuple,
            lambda xs, one: (*xs, (type(xs[-1]) is list,) if xs else ()),
            b"[[],[true],[true],[true],[true]]",
        ),
    ],
)
def test_a_fold_that_is_changed_in_place_or_by_its_storing(row, zero, add, stored):
    processor = folding(row, lambda _: zero(), add)
    records = [Change(at=1, by=by) for by in (1, 2, 2, 0, 10)]
    result = run(processor, records, (), CHANGES)
    assert result[:3] == run(processor, records, None, CHANGES)[:3]
    assert stored in result[1]["fold.rows", "k", "all"]


def test_a_later_stage_still_sees_every_record():
    seen = []
    processor = stocking(lambda stock, _: stock, api.on(Change, seen.append))
    run(processor, records := [Change(at=1, by=by) for by in range(5)], (), CHANGES)
    assert seen == records
