"""Format 1 opens whole in embedded mode."""

import json
import sqlite3

import pytest

from quarkmind.model.record import FORMAT_VERSION
from quarkmind.stores.sqlite.store import FILE_NAME, SqliteStore
from tests.operators.mind.growth.test_growth import DAY, leaning, live
from tests.support.chat import Server, seconds
from tests.support.cli import quarkmind
from tests.support.formats import LATER, OPEN_TIMERS, ROWS, assert_timers_fired

pytestmark = pytest.mark.slow


def old_store(home):
    SqliteStore(home).commit(ROWS)
    sqlite3.connect(home / FILE_NAME).execute("PRAGMA user_version = 1")


def imported(home):
    (home / "old.jsonl").write_bytes(OPEN_TIMERS)
    assert quarkmind("state", "import", home / "old.jsonl", "--home", home).status == 0


class Resumed(Server):
    def join(self, *_):
        """Its character is in the store already."""


@pytest.mark.parametrize("make", [old_store, imported])
def test_bursts_limits_and_back_off_go_on(make, tmp_path):
    make(tmp_path)
    chat = Resumed(home=tmp_path)
    for envelope in LATER:
        chat.replay.runner.send(envelope)
        chat.replay.run([])
    observations = {}
    for record in chat.records:
        if record.topic.name == "chat.observations":
            observations.setdefault(record.key, []).append(json.loads(record.payload))
    assert_timers_fired(observations)
    assert (chat.store.format, chat.values("dead.letters")) == (FORMAT_VERSION, [])


def test_a_lost_decision_times_out_and_frees_what_waited_behind_it(tmp_path):
    old_store(tmp_path)
    chat = Resumed(home=tmp_path, key="live", script=lambda _: None)
    assert chat.wait(400).refused_by == []
    assert chat.wait(30).refused_by == ["model"]
    assert [seen.asked for seen in chat.wait(1).observations] == [("101",)]


def test_a_window_of_signals_goes_on_to_its_evolution(tmp_path):
    old_store(tmp_path)
    chat = Resumed(home=tmp_path, key="history:growing", script=leaning("Te"))
    chat.now, chat.ids = 12 * DAY, iter(range(1000, 2000))
    (first, *_) = live(chat, 12)
    assert first.term == "Te"
    assert seconds(first) < (12 + 13) * DAY  # a window begun anew would need 14 days


def test_a_command_that_only_reads_upgrades_the_home_too(tmp_path):
    old_store(tmp_path)
    (row,) = quarkmind("table", "signals", "--home", tmp_path).records
    assert len(row["value"]["days"]) == 12
    assert quarkmind("table", "bursts", "--home", tmp_path).records


def test_an_old_export_with_a_broken_row_is_refused(tmp_path):
    (tmp_path / "old.jsonl").write_bytes(OPEN_TIMERS.replace(b'"days":{"2', b'"days":{"x'))
    quarkmind("state", "import", tmp_path / "old.jsonl", "--home", tmp_path).refused("old.jsonl")
