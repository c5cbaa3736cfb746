"""Every release opens what earlier releases stored. A fixture is never edited."""

import gzip
import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarkmind.model.chat.tables import Turn, Turns
from quarkmind.runtime.embedded.session import open_replay
from quarkmind.runtime.migration import upgrade
from quarkmind.runtime.settings import Settings
from quarkmind.runtime.topology import TABLES, TOPICS
from quarkmind.stores.sqlite.reader import SqliteReader
from quarkmind.stores.sqlite.store import FILE_NAME
from quarkmind.streams.sources.files.character_file import read_character
from tests.support.cli import quarkmind
from tests.support.needs import ROOT


@pytest.fixture(params=sorted(path.name for path in (ROOT / "tests/fixtures").glob("format-*")))
def fixture(request):
    return ROOT / "tests/fixtures" / request.param


@pytest.fixture
def home(fixture, tmp_path):
    (tmp_path / FILE_NAME).write_bytes(gzip.decompress((fixture / f"{FILE_NAME}.gz").read_bytes()))
    return tmp_path


def assert_kept(stored, read):
    """All that was stored is still there. A later release may have added to it."""
    if isinstance(stored, dict):
        for name, value in stored.items():
            assert_kept(value, read[name])
    elif isinstance(stored, list):
        for value, read_value in zip(stored, read, strict=True):
            assert_kept(value, read_value)
    else:
        assert stored == read


def test_every_row_and_record_opens_whole(home):
    store = SqliteReader(home)
    rows, records = list(store.dump()), list(store.read(TOPICS))
    store.upgrade(upgrade.TABLES, upgrade.changes)
    for row in store.dump():
        read = TABLES[row.table].from_json(row.payload)
        stored = json.loads(row.payload)
        assert_kept(stored, read.model_dump(mode="json"))
    untouched = [row for row in rows if row.table not in upgrade.TABLES]
    assert untouched == [row for row in store.dump() if row.table not in upgrade.TABLES]
    assert {row.table for row in rows} <= TABLES.keys()
    for record in records:
        read = TOPICS[record.topic].parse(record.payload)
        assert_kept(json.loads(record.payload), read.model_dump(mode="json"))
    assert (len({row.table for row in rows}), len({r.topic for r in records})) == (33, 29)


def test_work_that_was_in_flight_is_finished(home):
    records = []
    with open_replay(Settings(home=home), records.extend) as replay:
        replay.run([])
    assert [r.value.target for r in records if r.topic.name == "chat.actions"] == ["3"]
    assert [r for r in records if r.topic.name == "dead.letters"] == []


def test_what_a_character_learned_is_still_there(home):
    choice = ["--character", "Pip", "--home", home, "--json"]
    assert quarkmind("character", "show", *choice).records[0]["disposition"]["dominant"] == "Fe"
    found = quarkmind("memory", "search", "humming synth", *choice).records[0]["memories"]
    assert found[0]["sources"] == ["1003"]


def test_a_character_file_opens_whole(fixture):
    path = fixture / "character.toml"
    assert_kept(
        tomllib.loads(path.read_text("utf-8")), read_character(path).model_dump(mode="json")
    )


turns = st.builds(Turn, st.text(), st.none() | st.text(), st.integers(), st.integers())


@given(st.dictionaries(st.text(), turns), st.dictionaries(st.text(), st.text()))
def test_conversations_are_stored_just_as_pydantic_stores_them(turns, names):
    row = Turns(turns=turns, names=names)
    assert row.model_fields_set == set(Turns.model_fields)  # a new field needs reading too
    stored = row.model_dump_json().encode()
    assert row.to_json() == stored
    read = Turns.from_json(stored)
    assert (list(read.turns.items()), read.names) == (list(turns.items()), names)
    assert all(type(turn) is Turn for turn in read.turns.values())


def test_conversations_open_after_a_tool_has_respelled_their_numbers():
    read = Turns.from_json(b'{"turns":{"1>":["1",null,1700000000000.0,"3"]}}')
    assert read.turns == {"1>": Turn("1", None, 1700000000000, 3)}
