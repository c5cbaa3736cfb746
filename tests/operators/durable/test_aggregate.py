"""Windows over records that come out of order."""

import json
from dataclasses import dataclass, make_dataclass
from functools import cache
from operator import add

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reactivex import compose
from reactivex import operators as ops

from quarkmind import api
from quarkmind.api import Hopping, Session, Tick, Tumbling
from quarkmind.model.durable import LATE_RECORDS
from quarkmind.runtime.engine import Engine
from quarkmind.runtime.views import TableView


class In(api.Event):
    group: str = "a"


class Out(api.Event):
    group: str
    start: int
    times: tuple[int, ...]


SOURCE, RESULTS = api.Topic("in", In), api.Topic("out", Out)
END = Tick(at=10**6)


@cache
def windows(shape, grace=0, row=api.Windows, emit="close"):
    def collect(tables):
        def result(window):
            times = sorted(time for pane in window.panes.values() for time in pane)
            yield Out(at=window.end, group=window.group, start=window.start, times=times)

        fold = {"zero": lambda _: (), "add": lambda times, one: (*times, one.at), "merge": add}
        options = {"by": lambda one: one.group, "grace": grace, "row": row, "emit": emit}
        return compose(
            api.aggregate(In, tables.rows, shape, **fold, **options), api.on(api.Window, result)
        )

    tables = make_dataclass("Tables", [("rows", api.Table[row[tuple[int, ...]]])])
    collect.__annotations__ = {"tables": tables}
    return api.Processor("test", [collect], reads=(SOURCE,), writes={Out: RESULTS})


def in_a_backlog(processor, records, restarts=False):
    """The windows and the late times, with no tick but those given."""
    engine, rows, outputs = None, {}, []
    for record in records:
        if restarts or not engine:
            engine = Engine(processor)
            engine.state.load("k", [row for row in rows.values() if row.payload])
        outputs += engine.process(api.Envelope(SOURCE, "k", record))
        rows |= {row[:3]: row for row in engine.state.take_changes()}
    assert {output.topic for output in outputs} <= {RESULTS, LATE_RECORDS}
    return summary(*([o.value for o in outputs if o.topic is t] for t in (RESULTS, LATE_RECORDS)))


def with_ticks(processor, records):
    with api.Driver(processor) as driver:
        driver.send(SOURCE, "k", *records)
        assert driver.rows("test.rows", "k") == {}
        return summary(driver.records("out"), driver.records("late.records"))


def summary(results, late):
    return [(w.group, w.start, w.at, *w.times) for w in results], [one.at for one in late]


def at(*times):
    return [In(at=time) for time in times]


@pytest.mark.parametrize("run", [in_a_backlog, with_ticks])
@pytest.mark.parametrize(
    ("shape", "grace", "times", "results", "late"),
    [
        (Tumbling(10), 0, (1, 4, 11, 9, 12), [(0, 10, 1, 4), (10, 20, 11, 12)], [9]),
        (Tumbling(10), 1, (1, 4, 11, 9, 12), [(0, 10, 1, 4), (10, 20, 11, 12)], [9]),
        (Tumbling(10), 2, (1, 4, 11, 9, 12, 8), [(0, 10, 1, 4, 9), (10, 20, 11, 12)], [8]),
        (Tumbling(10), 0, (18, 12), [(10, 20, 12, 18)], []),
        (Tumbling(10), 30, (35, 5), [(0, 10, 5), (30, 40, 35)], []),
        (Tumbling(10), 0, (-1, -11), [(-10, 0, -1)], [-11]),
        # It misses one of its two windows, and then both.
        (Hopping(10, 5), 0, (7, 4), [(0, 10, 4, 7), (5, 15, 7)], [4]),
        (Hopping(10, 5), 0, (17, 4), [(10, 20, 17), (15, 25, 17)], [4]),
        (Session(5), 10, (0, 8, 4), [(0, 13, 0, 4, 8)], []),
        (Session(5), 10, (8, 0), [(0, 5, 0), (8, 13, 8)], []),
        (Session(5), 0, (11, 9), [(9, 16, 9, 11)], []),
        (Session(5), 0, (20, 1), [(20, 25, 20)], [1]),
        # It belongs to a session that has been emitted, so it must not stretch the next.
        (Session(5), 0, (0, 8, 4), [(0, 5, 0), (8, 13, 8)], [4]),
        (Session(5), 0, (0, 4, 8, 12, 1), [(0, 17, 0, 1, 4, 8, 12)], []),
    ],
)
def test_a_record_counts_in_the_windows_of_its_time_or_is_noted(
    run, shape, grace, times, results, late
):
    found = run(windows(shape, grace), [*at(*times), END])
    assert found == ([("a", *result) for result in results], late)


@pytest.mark.parametrize("shape", [Tumbling(10), Hopping(20, 10), Session(5)])
def test_a_window_that_a_tick_has_closed_is_not_opened_again(shape):
    results, late = in_a_backlog(windows(shape), [*at(1), END, *at(2, 50), END], restarts=True)
    assert ({result[3:] for result in results}, late) == ({(1,), (50,)}, [2])


def test_a_late_record_passes_on_and_its_note_holds_it():
    seen = []
    processor = windows(Tumbling(10)).with_operator(lambda _: api.before(In, seen.append))
    with api.Driver(processor) as driver:
        driver.send(SOURCE, "k", *at(11, 9))
        (note,) = driver.records("late.records")
    assert seen == at(11, 9)
    assert (note.table, note.group, note.closed) == ("test.rows", "a", 10)
    assert In.from_json(note.value) == In(at=9)


def test_a_change_is_of_the_records_own_window():
    results, _ = in_a_backlog(windows(Tumbling(10), 5, emit="change"), at(1, 11, 9))
    assert results == [("a", 0, 10, 1), ("a", 10, 20, 11), ("a", 0, 10, 1, 9)]


def test_groups_with_clocks_of_their_own_do_not_close_each_others_windows():
    records = [In(at=1), In(at=500, group="b"), *at(12, 9, 15, 3)]
    found = in_a_backlog(windows(Tumbling(10), 5, api.Panes), records, restarts=True)
    assert found == ([("a", 0, 10, 1, 9)], [3])


def expected(shape, records):
    """Worked out from the whole history at once."""
    found = []
    for group in "ab":
        times = sorted(one.at for one in records if one.group == group)
        if isinstance(shape, Session):
            starts = [t for n, t in enumerate(times) if not n or t - times[n - 1] >= shape.gap]
            parts = zip(starts, [*starts[1:], END.at], strict=False)
            runs = [[t for t in times if start <= t < stop] for start, stop in parts]
            found += [(group, run[0], run[-1] + shape.gap, *run) for run in runs]
            continue
        for start in range(-shape.size, 100, getattr(shape, "step", shape.size)):
            if inside := [t for t in times if start <= t < start + shape.size]:
                found.append((group, start, start + shape.size, *inside))
    return sorted(found, key=lambda window: (window[2], window[0]))


SHAPES = st.sampled_from([Tumbling(10), Hopping(15, 5), Session(4)])
ARRIVALS = st.lists(st.tuples(st.integers(0, 60), st.sampled_from("ab"), st.floats(0, 1)))


@settings(max_examples=150)
@given(SHAPES, st.sampled_from([0, 3, 7, 25]), ARRIVALS, st.booleans())
def test_any_order_within_the_grace_gives_the_in_order_result(shape, grace, arrivals, restarts):
    arrivals.sort(key=lambda one: one[0] + one[2] * grace)
    records = [In(at=time, group=group) for time, group, _ in arrivals]
    found = in_a_backlog(windows(shape, grace), [*records, END], restarts)
    assert found == (expected(shape, records), [])


@settings(max_examples=60)
@given(SHAPES, st.sampled_from([0, 7]), ARRIVALS)
def test_in_any_order_no_window_comes_twice_and_ticks_change_nothing(shape, grace, arrivals):
    records = [*(In(at=time, group=group) for time, group, _ in arrivals), END]
    results, late = in_a_backlog(windows(shape, grace), records)
    assert with_ticks(windows(shape, grace), records) == (results, late)
    assert len({result[:2] for result in results}) == len(results)
    assert all(start <= time < end for _, start, end, *times in results for time in times)
    if not isinstance(shape, Hopping):
        counted = [time for result in results for time in result[3:]]
        assert sorted(counted + late) == sorted(time for time, _, _ in arrivals)


def test_a_tick_reads_only_the_rows_that_are_due(monkeypatch):
    engine, reads, get = Engine(windows(Session(100_000))), [], TableView.get
    engine.state.load("k", [])
    for number in range(20_000):
        engine.process(api.Envelope(SOURCE, "k", In(at=number, group=str(number))))
    monkeypatch.setattr(TableView, "get", lambda *given: reads.append(1) or get(*given))
    closed = engine.process(api.Envelope(SOURCE, "k", Tick(at=100_002)))
    assert [one.value.group for one in closed] == ["0", "1", "2"]
    assert len(reads) < 30


@pytest.mark.parametrize(
    ("shape", "options", "cause"),
    [
        (Session(5), {"grace": 1}, "give `merge`"),
        (Tumbling(5, aligned=False), {"grace": 1}, "takes no grace"),
        (Tumbling(5), {"grace": -1}, "negative"),
    ],
)
def test_a_grace_that_cannot_hold_is_refused(shape, options, cause):
    with pytest.raises(api.WiringError, match=cause):
        api.aggregate(In, {}, shape, zero=int, add=add, **options)


def engine_of(processor, rows=(), **options):
    engine = Engine(processor, **options)
    engine.state.load("k", rows)
    return engine


def fed(engine, *records):
    return [out.value for one in records for out in engine.process(api.Envelope(SOURCE, "k", one))]


@pytest.mark.parametrize("shape", [Tumbling(10), Session(2)])
def test_when_an_erasure_takes_the_first_window_the_next_keeps_its_time(shape):
    engine = engine_of(windows(shape, 5))
    fed(engine, *at(8, 11))
    row = (rows := engine.state.views["test.rows"])["a"]
    rows["a"] = row.but(panes=dict(list(row.panes.items())[1:]))
    assert fed(engine, Tick(at=15)) == []
    assert [one.times for one in fed(engine, *at(12), END)] == [(11, 12)]


@pytest.mark.parametrize(("before", "after"), [(3, 0), (3, 30), (13, 2)])
def test_a_change_of_grace_loses_no_window(before, after):
    first = engine_of(windows(Tumbling(10), before))
    fed(first, *at(8, 11))
    second = engine_of(windows(Tumbling(10), after), first.state.take_changes())
    assert [(one.start, one.times) for one in fed(second, END)] == [(0, (8,)), (10, (11,))]


class Note(api.Record):
    number: int


@dataclass(frozen=True)
class Notes:
    notes: api.Table[Note]


def raising(_):
    return api.before(Out, lambda out: [] if out.start else 1 / 0)


def raising_in_a_branch(_):
    return api.branch(Out, ops.map(lambda out: out if out.start else 1 / 0))


def writing_a_bad_row(tables: Notes):
    def write(out):
        tables.notes["last"] = Note(number=1).but(number=out.start or "none")

    return api.before(Out, write)


@pytest.mark.parametrize("fail", [raising, raising_in_a_branch, writing_a_bad_row])
def test_a_window_that_a_later_stage_fails_on_is_a_dead_letter_and_the_rest_go_on(fail):
    engine = engine_of(windows(Tumbling(10), 15).with_operator(fail))
    letter, *rest = fed(engine, *at(1, 11, 12), In(at=13, group="b"), *at(40), END)
    assert (letter.topic, json.loads(letter.value)["panes"]) == ("test.rows", {"0": [1]})
    assert [one.times for one in rest] == [(11, 12), (13,), (40,)]


@pytest.mark.parametrize("times", [(1, 10**9, 2), (10**9, 1, 2)])
def test_a_record_from_a_wrong_clock_makes_no_other_late(times):
    engine = engine_of(windows(Tumbling(10)), max_skew=5)
    engine.now = 3
    assert [one.times for one in fed(engine, *at(*times), Tick(at=10))] == [(1, 2)]
