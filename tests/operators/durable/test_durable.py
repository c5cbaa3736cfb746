"""The operator library, on virtual time and through the real engine and store."""

from dataclasses import make_dataclass
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reactivex import compose

from quarkmind import api
from quarkmind.api import Table, Tick, on
from quarkmind.model.durable import LATE_RECORDS
from quarkmind.operators.stage import before
from quarkmind.runtime.embedded.replay import Replay
from quarkmind.runtime.embedded.runner import EmbeddedRunner
from quarkmind.stores.sqlite.store import SqliteStore
from quarkmind.streams.pool import with_pool


class In(api.Event):
    group: str = "a"
    value: int = 1


class Reply(api.Event):
    to: str


class Out(api.Event):
    said: str


class Alarm(api.Due):
    value: int


SOURCE, RESULTS = api.Topic("in", In | Reply | Tick), api.Topic("out", Out)


def group(record):
    return record.group


def say(kind, words):
    return on(kind, lambda record: [Out(at=0, said=words(record))])


def alarms(table):
    timers = api.Timers(table, Alarm)

    def set_or_cancel(record):
        if record.value:
            timers.set(record.group, record.at + record.value, Alarm(value=record.value))
        else:
            timers.cancel(record.group)

    return compose(
        before(In, lambda record: [Tick(at=record.at)]),
        timers.fire(),
        on(In, set_or_cancel),
        say(Alarm, lambda a: f"{a.value}@{a.at}"),
    )


def bursts(table):
    return compose(
        api.debounce(
            In, table, by=group, quiet=2, longest=6, item=lambda r: r if r.value else None
        ),
        say(api.Batch, lambda b: f"{b.group}{[one.at for one in b.items]}@{b.at}"),
    )


def limited(excess, **more):
    return lambda table: compose(
        api.rate_limit(In, table, by=group, count=2, per=10, excess=excess, **more),
        say(In, lambda r: f"{r.group}{r.at}"),
        say(api.Refused, lambda r: f"not {r.record.at} until {r.until}"),
    )


def cooled(table):
    return compose(
        api.cooldown(In, table, by=group, length=10, rank=lambda r: r.value, excess="refuse"),
        say(In, lambda r: f"{r.group}{r.at}"),
        say(api.Refused, lambda r: f"not {r.record.at} until {r.until}"),
    )


def summed(shape, **more):
    return lambda table: compose(
        api.aggregate(
            In, table, shape, by=group, zero=lambda _: 0, add=lambda n, r: n + r.value, **more
        ),
        say(api.Window, lambda w: f"{w.group}{w.start}-{w.end}={sum(w.panes.values())}"),
    )


def lasting(table):
    return compose(
        api.sustained(In, table, by=group, condition=lambda r: r.value, length=5),
        say(api.Sustained, lambda s: f"{s.group}{s.since}@{s.record.at}"),
    )


def asked(table):
    return compose(
        api.request_reply(In, Reply, table, by=group, answers=lambda r: r.to, timeout=5),
        say(api.Settled, lambda s: f"{s.request.group}{s.request.at}:{s.reply and s.reply.at}"),
    )


OPERATORS = {
    "timers": (alarms, api.Timer[Alarm]),
    "debounce": (bursts, api.Burst[In]),
    "refuse": (limited("refuse"), api.Limited[In]),
    "wait": (limited("wait", most_waiting=3), api.Limited[In]),
    "cooldown": (cooled, api.Cooldown),
    "tumbling": (summed(api.Tumbling(10)), api.Windows[int]),
    "changes": (summed(api.Tumbling(10), emit="change"), api.Windows[int]),
    "hopping": (summed(api.Hopping(20, 10)), api.Windows[int]),
    "session": (summed(api.Session(5)), api.Windows[int]),
    "unaligned": (
        summed(api.Tumbling(10, aligned=False), full=lambda n, _: n >= 5, row=api.Panes),
        api.Panes[int],
    ),
    "sustained": (lasting, api.Held),
    "request_reply": (asked, api.Pending[In]),
}


@cache
def processor_of(name):
    make, row = OPERATORS[name]
    tables = make_dataclass("Tables", [("rows", Table[row])])
    return api.Processor(
        "test", lambda source, t: source.pipe(make(t.rows)), tables, (SOURCE,), {Out: RESULTS}
    )


def run(name, records, restarts=(), ticks=True):
    """What the operator says, and its rows. Without `ticks`, records come as in a backlog."""
    processor = processor_of(name)
    published, store = [], SqliteStore(None)
    for number, record in enumerate(records):
        if not number or number in restarts:
            replay = Replay(EmbeddedRunner(with_pool(processor), store, published.extend))
        envelope = api.Envelope(SOURCE, "k", record)
        if not ticks:
            replay.runner.send(envelope)
        replay.run([envelope] if ticks else [])
    assert {envelope.topic for envelope in published} <= {SOURCE, RESULTS, LATE_RECORDS}
    said = [envelope.value.said for envelope in published if envelope.topic is RESULTS]
    return said, {row.name: row.payload for row in store.stored(["test.rows"])}


def at(*times, **fields):
    return [In(at=time, **fields) for time in times]


END = [Tick(at=1000)]


@pytest.mark.parametrize(
    ("name", "records", "said"),
    [
        ("timers", at(0, value=5) + at(1, value=2, group="b"), ["2@3", "5@5"]),
        ("timers", at(0, 3, value=5), ["5@8"]),  # moved
        ("timers", at(0, value=5) + at(1, value=0), []),  # cancelled
        ("debounce", at(0, 1, 5), ["a[0, 1]@3", "a[5]@7"]),
        ("debounce", at(*range(8)), ["a[0, 1, 2, 3, 4, 5]@6", "a[6, 7]@9"]),
        ("debounce", at(0) + at(1, 9, value=0), ["a[0]@3"]),  # prolonged, but never opened
        ("debounce", at(0) + at(1, group="b"), ["a[0]@2", "b[1]@3"]),
        ("refuse", at(0, 4, 9, 10, 13), ["a0", "a4", "not 9 until 10", "a10", "not 13 until 14"]),
        ("refuse", at(9, 2, 12), ["a9", "a2", "not 12 until 19"]),  # a late one counts as of now
        ("refuse", at(0, 0) + at(0, group="b"), ["a0", "a0", "b0"]),
        ("wait", at(0, 1, 2, 3, 4, 5), ["a0", "a1", "not 5 until 10", "a2", "a3", "a4"]),
        ("cooldown", at(0, 9, 10), ["a0", "not 9 until 10", "a10"]),
        ("cooldown", at(0) + at(1, 2, value=2), ["a0", "a1", "not 2 until 11"]),
        ("tumbling", at(1, 9, 10, 35), ["a0-10=2", "a10-20=1", "a30-40=1"]),
        ("tumbling", at(11, 5), ["a10-20=1"]),  # a late record counts in none
        ("changes", at(1, 9, 10), ["a0-10=1", "a0-10=2", "a10-20=1"]),
        ("hopping", at(1, 11, 12), ["a-10-10=1", "a0-20=3", "a10-30=2"]),
        ("session", at(0, 4, 8, 13), ["a0-13=3", "a13-18=1"]),
        ("unaligned", at(3, 12, 14, 15) + at(16, value=4), ["a3-14=3", "a14-16=5"]),
        ("sustained", at(0, 4, 5, 9) + at(10, value=0) + at(11, 16), ["a0@5", "a11@16"]),
        ("sustained", at(0) + at(3, value=0) + at(5), []),
        ("request_reply", [*at(0), Reply(at=4, to="a"), Reply(at=4, to="a")], ["a0:4"]),
        ("request_reply", [*at(0), Reply(at=5, to="a")], ["a0:None"]),
        ("request_reply", [*at(0, 1), Reply(at=2, to="a")], ["a0:None", "a1:2"]),
    ],
)
def test_what_each_operator_emits(name, records, said):
    assert run(name, records + END)[0] == said


def test_records_that_wait_for_a_slot_leave_as_slots_free():
    said = [run("wait", [*at(0, 1, 2, 3, 4), Tick(at=time)])[0][2:] for time in (9, 10, 11, 19, 20)]
    assert [len(some) for some in said] == [0, 1, 2, 2, 3]


@st.composite
def histories(draw):
    time, records = 0, []
    for gap, name, value, replies in draw(
        st.lists(
            st.tuples(
                st.integers(0, 7), st.sampled_from("ab"), st.integers(0, 3), st.integers(0, 3)
            ),
            min_size=4,
            max_size=14,
        )
    ):
        time += gap
        records.append(
            Reply(at=time, to=name) if not replies else In(at=time, group=name, value=value)
        )
    return records + END


@pytest.mark.parametrize("name", OPERATORS)
@settings(max_examples=12)
@given(histories())
def test_a_restart_at_any_record_changes_nothing(name, records):
    assert run(name, records, restarts=range(len(records))) == run(name, records)


@pytest.mark.parametrize("name", sorted(OPERATORS.keys() - {"cooldown", "unaligned", "sustained"}))
@settings(max_examples=12)
@given(histories())
def test_a_backlog_without_ticks_gives_the_same_and_no_row_is_left(name, records):
    records = [record for record in records if type(record) is not Reply]
    (said, rows), (in_backlog, _) = run(name, records), run(name, records, ticks=False)
    assert (sorted(said), rows) == (sorted(in_backlog), {})


@given(histories())
def test_no_span_holds_more_than_the_limit(records):
    times = [int(said[1:]) for said in run("refuse", records)[0] if said[0] == "a"]
    assert all(third - first >= 10 for first, third in zip(times, times[2:], strict=False))


@pytest.mark.parametrize("make", [lambda: api.Hopping(10, 3), lambda: api.Tumbling(0)])
def test_a_window_that_makes_no_sense_is_refused(make):
    with pytest.raises(ValueError, match="size"):
        make()
