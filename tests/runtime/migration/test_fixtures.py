"""Every release opens what earlier releases stored. A fixture is never edited."""

import asyncio
import gzip
import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from quarkmind.model.chat.events import Place
from quarkmind.model.durable import Burst
from quarkmind.model.provenance import Source
from quarkmind.operators.chat.attention.conversations import Turn, Turns
from quarkmind.operators.chat.history.lines import NO_LINE, Line, Lines
from quarkmind.operators.chat.history.tables import Channel
from quarkmind.runtime.embedded.session import open_replay
from quarkmind.runtime.migration import upgrade
from quarkmind.runtime.settings import Settings
from quarkmind.runtime.topology import TOPICS, known_tables
from quarkmind.services.backend.embedded import EmbeddedBackend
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


def test_every_row_and_record_opens_whole(fixture, home):
    store = SqliteReader(home)
    rows, records = list(store.dump()), list(store.read(TOPICS))
    store.upgrade(upgrade.TABLES, upgrade.changes)
    for row in store.dump():
        read = known_tables()[row.table].from_json(row.payload)
        stored = json.loads(row.payload)
        assert_kept(stored, read.model_dump(mode="json"))
    untouched = [row for row in rows if row.table not in upgrade.TABLES]
    assert set(untouched) <= set(store.dump())
    for record in records:
        read = TOPICS[record.topic].parse(record.payload)
        assert_kept(json.loads(record.payload), read.model_dump(mode="json"))
    found = len({row.table for row in rows}), len({record.topic for record in records})
    assert found == {"format-1": (33, 29), "format-2": (47, 31)}[fixture.name]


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


sources = st.builds(Source, st.text(), st.text(), st.integers())
lines = st.builds(
    Line,
    attention=st.dictionaries(st.text(), st.sampled_from(["direct", "ambient"])),
    text=st.text(),
    follows=st.none() | st.tuples(st.text(), st.integers()),
    drawn_from=st.tuples(sources),
    weight=st.floats(0, 10),
)


@given(lines)
def test_a_line_reads_back_the_same_alone_and_inside_a_record(line):
    assert Line.from_json(line.to_json()) == Line.model_validate_json(line.to_json()) == line
    assert Lines.from_json(Lines(lines=(line,)).to_json()).lines == (line,)
    assert Burst[Line].from_json(Burst(since=0, items=(line,)).to_json()).items == (line,)
    assert line.model_dump()["retries"] == 0


def test_a_channel_reads_back_with_its_place():
    channel = Channel(place=Place(id="1", kind="dm"), first=(1, "a"), newest=(2, "b"))
    assert Channel.from_json(channel.to_json()) == channel
    assert channel.model_dump(mode="json") == json.loads(channel.to_json())


@pytest.mark.parametrize(
    ("kind", "payload"),
    [
        (Line, b'{"id":"1"}'),
        (Line, NO_LINE.to_json()[:-1] + b',"weight":NaN}'),
        (Turns, b'{"turns":[]}'),
        (Turns, b"{"),
        (Channel, b'{"place":{"id":"a b"},"first":[1,""],"newest":[1,""]}'),
    ],
)
def test_a_wrong_row_is_refused_as_a_wrong_record_is(kind, payload):
    with pytest.raises(ValidationError):
        kind.model_validate_json(payload)


def test_conversations_open_after_a_tool_has_respelled_their_numbers():
    read = Turns.from_json(b'{"turns":{"1>":["1",null,1700000000000.0,"3"]}}')
    assert read.turns == {"1>": Turn("1", None, 1700000000000, 3)}


@pytest.mark.parametrize(
    "words",
    [("status",), ("memory", "list"), ("table", "chat.members"), ("tap", "chat.events", "-e")],
)
def test_a_command_that_only_reads_leaves_an_older_home_as_it_is(home, words):
    before = (home / FILE_NAME).read_bytes()
    run = quarkmind(*words, "--home", home)
    assert (bool(run.stdout), run.stderr) == (True, "")
    assert (home / FILE_NAME).read_bytes() == before


def test_one_that_writes_says_that_it_upgrades(home):
    run = quarkmind("memory", "forget", "11", "--yes", "--home", home)
    assert (run.status, "was upgraded from format" in run.stderr) == (0, True)


def test_a_reader_of_an_older_home_sees_what_is_erased_meanwhile(home):
    async def traces(backend):
        return sum([b'"11"' in row.payload async for row in backend.stored("mind.memories")])

    with asyncio.Runner() as loop:
        backend = EmbeddedBackend(home)
        assert loop.run(traces(backend))
        assert quarkmind("memory", "forget", "11", "--yes", "--home", home).status == 0
        assert loop.run(traces(backend)) == 0
        loop.run(backend.aclose())
