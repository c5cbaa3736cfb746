import sqlite3
from dataclasses import dataclass, replace

import pytest
from reactivex import operators as ops

from quarkmind.model.errors import InputError
from quarkmind.model.record import DeadLetter, Event
from quarkmind.model.table import Table
from quarkmind.model.topic import Envelope, Topic
from quarkmind.operators.stage import after, on
from quarkmind.runtime.embedded import runner as embedded
from quarkmind.runtime.embedded.runner import EmbeddedRunner
from quarkmind.runtime.engine import Engine
from quarkmind.stores.sqlite.store import FILE_NAME, SqliteStore
from quarkmind.streams.processor import Processor


class Add(Event):
    amount: int


class Total(Event):
    total: int


@dataclass(frozen=True)
class SumTables:
    totals: Table[Total]


def summing(records, tables):
    def add(record):
        before = tables.totals.get("sum", Total(at=0, total=0))
        tables.totals["sum"] = Total(at=record.at, total=before.total + record.amount)
        yield tables.totals["sum"]

    def refuse_thirteen(record):
        if record.total == 13:
            raise ValueError("unlucky")

    stock_operator = ops.do_action(lambda record: 1 / (record.total - 7))
    return records.pipe(on(Add, add), stock_operator, after(Total, refuse_thirteen))


ADDS, TOTALS = Topic("adds", Add), Topic("totals", Total)
SUM = Processor("sum", summing, SumTables, reads=(ADDS,), writes={Total: TOTALS})


def add(runner, *amounts, key="k"):
    for amount in amounts:
        runner.send(Envelope(ADDS, key, Add(at=1, amount=amount)))


def test_a_record_that_fails_in_a_run_undoes_only_itself():
    engine = Engine(SUM)
    engine.state.load("k", [])
    engine.begin("k")
    for amount in (3, 4, 10, 2):  # the second and the third fail, after their writes
        engine.apply(Envelope(ADDS, "k", Add(at=1, amount=amount)))
    outputs = [getattr(output.value, "total", "dead") for output in engine.end()]
    assert outputs == [3, "dead", "dead", 5]
    assert [row.payload for row in engine.state.take_changes()] == [b'{"at":1,"total":5}']


def logged(store, topic):
    return [topic.parse(record.payload) for record in store.read([topic.name])]


def test_a_record_that_raises_leaves_no_write_or_output_and_the_rest_go_on():
    seen = []
    runner = EmbeddedRunner([SUM], SqliteStore(None), seen.extend)
    add(runner, 1, 12, 6, 2)
    runner.drain()
    runner.commit()
    assert [e.value.total for e in seen if e.topic is TOTALS] == [1, 3]
    letters = [e.value for e in seen if e.topic.name == "dead.letters"]
    assert [letter.cause.split(":")[0] for letter in letters] == ["ValueError", "ZeroDivisionError"]
    assert letters[0].value == '{"at":1,"amount":12}'


def test_a_new_runner_processes_exactly_what_was_committed_and_not_processed(tmp_path):
    runner = EmbeddedRunner([SUM], SqliteStore(tmp_path))
    add(runner, 1, 2, 3)
    runner.step()
    runner.commit()
    runner.step()  # lost with the process

    runner = EmbeddedRunner([SUM], SqliteStore(tmp_path))
    runner.drain()
    runner.commit()
    assert [record.total for record in logged(runner.store, TOTALS)] == [1, 3, 6]


def test_a_commit_that_fails_writes_nothing_and_shows_nothing(tmp_path):
    seen, store = [], SqliteStore(tmp_path)
    with sqlite3.connect(tmp_path / FILE_NAME) as db:
        db.execute(
            "CREATE TRIGGER t BEFORE INSERT ON positions BEGIN SELECT RAISE(FAIL, 'no'); END"
        )
    runner = EmbeddedRunner([SUM], store, seen.extend)
    add(runner, 1)
    runner.drain()
    with pytest.raises(InputError):
        runner.commit()
    assert seen == logged(store, TOTALS) == list(store.stored(["sum.totals"])) == []


def test_a_key_dropped_from_the_cache_comes_back_whole(monkeypatch):
    monkeypatch.setattr(embedded, "CACHE_BYTES", 0)
    seen = []
    runner = EmbeddedRunner([SUM], SqliteStore(None), seen.extend)
    for key in "abab":
        add(runner, 2, key=key)
        runner.drain()
        runner.commit()
    assert "a" not in runner.engines["sum"].state
    assert [e.value.total for e in seen if e.topic is TOTALS] == [2, 2, 4, 4]


def test_records_posted_by_another_process_are_taken_once(tmp_path):
    runner = EmbeddedRunner([SUM], SqliteStore(tmp_path))
    SqliteStore(tmp_path).post([Envelope(ADDS, "k", Add(at=1, amount=5))])
    for _ in range(2):
        runner.collect_inbox()
        runner.drain()
        runner.commit()
    assert [record.total for record in logged(runner.store, TOTALS)] == [5]
    assert runner.store.inbox() == []


def test_a_store_from_a_newer_release_is_refused(tmp_path):
    sqlite3.connect(tmp_path / FILE_NAME).execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="format 99"):
        SqliteStore(tmp_path)


def test_a_pipeline_that_completes_loses_no_record_in_silence():
    def taking(records, tables):
        return summing(records, tables).pipe(ops.take(1))

    seen = []
    runner = EmbeddedRunner([replace(SUM, pipeline=taking)], SqliteStore(None), seen.extend)
    add(runner, 1, 2)
    runner.drain()
    runner.commit()
    assert ["completed" in e.value.cause for e in seen if e.topic is not ADDS] == [True, True]


def test_a_waiting_record_that_no_longer_fits_its_type_is_a_dead_letter():
    store, published = SqliteStore(None), []
    store.post([Envelope(ADDS, "k", Event(at=1)), Envelope(ADDS, "k", Add(at=2, amount=3))])
    runner = EmbeddedRunner([SUM], store, published.extend)
    runner.collect_inbox()
    runner.drain()
    runner.commit()
    assert [type(one.value) for one in published] == [DeadLetter, Add, Total]
