"""Whatever a parser is given, it reads it or refuses it by name. Exports have their own tests."""

import asyncio
import json
from contextlib import aclosing, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from quarkmind.cli.common.screen import record_line
from quarkmind.cli.operate.entries import parse_span
from quarkmind.model.character import Character
from quarkmind.model.errors import InputError
from quarkmind.model.table import StoredRow
from quarkmind.model.topic import Outgoing, Position, Span
from quarkmind.operators.prompting import MalformedAnswer, read_answer
from quarkmind.runtime.topology import TOPICS
from quarkmind.services.backend.embedded import EmbeddedBackend
from quarkmind.services.operate.conditions import Condition
from quarkmind.services.operate.transfer import export_state, import_state
from quarkmind.stores.redis.lease import _pack, _unpack
from quarkmind.streams.sources.files.character_file import BUNDLED, read_character
from quarkmind.streams.sources.files.record_lines import read_record_lines
from quarkmind.streams.sources.sc2.replay.file import read_recording
from quarkmind.streams.sources.sc2.replay.frames import frames, setup_for
from tests.support.game.replay_writer import sample_game, write_replay
from tests.support.traffic import message

pytestmark = pytest.mark.slow

NOW = 1_800_000_000_000
KEYS = st.text(min_size=1, max_size=50)


class Said(BaseModel):
    text: str


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("parsers")


def damaged(data, whole):
    start = data.draw(st.integers(0, len(whole) - 1))
    end = start + data.draw(st.integers(0, 8))
    return whole[:start] + data.draw(st.binary(max_size=8)) + whole[end:]


def refused_by_name_or_read(path, content, read):
    path.write_bytes(content)
    try:
        return read(path)
    except InputError as error:
        assert path.name in str(error)


@given(st.integers(0, 10**6), st.integers(0, 10**6))
def test_ranges_of_offsets_and_of_times_read_back(first, second):
    offsets = Span(Position("offset", first), Position("offset", second))
    assert parse_span(f"{first}:{second}", NOW) == offsets
    start = NOW - first * 1000
    times = Span(Position("time", start), Position("time", start + second))
    assert parse_span(f"@-{first}s:{second}ms", NOW) == times


@given(st.text("@:+-.0123456789mshdTZend²", max_size=30))
def test_any_offset_gives_a_place_that_exists_or_is_refused(text):
    with suppress(InputError):
        assert all(0 <= place.value < 2**63 for place in parse_span(text, NOW) if place)


@given(st.text(), st.text())
def test_a_filter_takes_its_value_as_it_is_written(wanted, found):
    record = {"author": {"name": found}}
    assert Condition(f"author.name={wanted}")(record) == (found == wanted)
    assert Condition(f"author.name!={wanted}")(record) == (found != wanted)
    assert Condition(f"author.name~{found}")(record)


@given(st.text(), st.text().filter(lambda prose: "{" not in prose), st.text())
def test_an_answer_is_found_in_any_prose(text, before, after):
    assert read_answer(before + json.dumps({"text": text}) + after, Said).text == text


@given(st.data())
def test_a_damaged_answer_is_read_or_called_malformed(data):
    answer = damaged(data, b'{"text": "caf\\u00e9 \\ud83d\\ude00"}').decode(errors="replace")
    with suppress(MalformedAnswer):
        read = read_answer(answer, Said)
        assert Said.model_validate_json(read.model_dump_json()) == read


@given(KEYS, st.text(), st.data())
def test_a_record_line_reads_back_and_a_damaged_one_is_named(folder, key, text, data):
    def read(path):
        return [(e.key, e.value) for e, _ in read_record_lines(path, TOPICS)]

    sent, path = message(key, 1, text=text), folder / "lines.jsonl"
    line = record_line(sent.topic.name, key, sent.value.at, sent.payload)
    assert refused_by_name_or_read(path, line, read) == [(key, sent.value)]
    refused_by_name_or_read(path, damaged(data, line), read)


@given(st.dictionaries(st.tuples(KEYS, st.text()), st.integers(0, NOW), max_size=5))
def test_exported_state_comes_back_whatever_its_keys_and_names(tmp_path_factory, clocks):
    rows = [StoredRow("chat.clock", *at, b'{"now":%d}' % now) for at, now in sorted(clocks.items())]
    folder = tmp_path_factory.mktemp("state")

    async def move():
        async with (
            aclosing(EmbeddedBackend(folder / "old")) as old,
            aclosing(EmbeddedBackend(folder / "new")) as new,
        ):
            await old.restore(rows)
            await export_state(old, folder / "state.jsonl")
            await import_state(new, folder / "state.jsonl")
            return [row async for row in new.dump()]

    assert sorted(asyncio.run(move())) == rows


@given(st.data())
def test_a_damaged_character_file_is_read_or_named(folder, data):
    content = damaged(data, (BUNDLED / "pip.toml").read_bytes())
    read = refused_by_name_or_read(folder / "pip.toml", content, read_character)
    assert read is None or Character.model_validate_json(read.to_json()).key == read.key


@pytest.fixture(scope="module")
def replay(folder):
    return write_replay(folder / "whole.SC2Replay", sample_game()).read_bytes()


@given(st.data())
def test_a_damaged_replay_is_read_or_named(folder, replay, data):
    def read(path):
        recording = read_recording(path)
        return [f.loop for f in frames(recording, setup_for(recording, recording.players[0]))]

    at = data.draw(st.integers(0, len(replay) - 1))
    content = replay[:at] + data.draw(st.binary(min_size=1, max_size=1)) + replay[at + 1 :]
    loops = refused_by_name_or_read(folder / "game.SC2Replay", content, read) or []
    assert loops == sorted(loops)


@given(st.lists(st.builds(Outgoing, KEYS, st.integers(0, 4095), st.binary(), st.binary())))
def test_an_outbox_reads_back(records):
    assert list(_unpack(_pack(records))) == records
