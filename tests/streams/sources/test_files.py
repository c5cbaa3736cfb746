"""Exports and character files, as people have them."""

import json
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarkmind.model.errors import InputError
from quarkmind.streams.sources.exports.json_export import GuardedJson
from quarkmind.streams.sources.exports.reading import read_exports
from quarkmind.streams.sources.files.character_file import BUNDLED, read_character, read_characters
from tests.support.exports import export, message


def read(*paths):
    with read_exports(paths) as spool:
        return list(spool)


def test_files_are_merged_by_time_whatever_their_own_order(tmp_path):
    first = export(tmp_path / "a.json", [message(3, 30), message(1, 10)])
    second = export(tmp_path / "b.json", [message(2, 20), message(4, 40)], id="11")
    assert [m.id for m in read(first, second)] == ["1", "2", "3", "4"]


def test_only_a_true_reply_is_a_reply(tmp_path):
    link = {"messageId": "1", "channelId": "10"}
    messages = [
        message(2, 2, reference=link),
        message(3, 3, reference=link | {"type": "Forward"}),
        message(4, 4, reference=link | {"channelId": "77"}),
        message(5, 5, reference=link, type="ThreadCreated"),
        message(6, 6, type="8"),
        message(7, 7, reference=link, type=" reply"),
    ]
    found = read(export(tmp_path / "a.json", messages))
    assert [(m.id, m.reply_to) for m in found] == [("2", "1"), ("3", None), ("4", None), ("7", "1")]


def test_threads_and_dms_are_recognised(tmp_path):
    thread = export(tmp_path / "t.json", [message(1, 1)], type="GuildPrivateThread", categoryId="5")
    dm = export(tmp_path / "d.json", [message(2, 2)], guild="0", id="6", type="DirectTextChat")
    found = [(m.server, m.place.kind, m.place.parent, m.place.private) for m in read(thread, dm)]
    assert found == [("1", "thread", "5", True), ("6", "dm", None, True)]


def test_a_byte_order_mark_and_half_an_emoji_do_no_harm(tmp_path):
    path = export(tmp_path / "a.json", [message(1, 1, content="cut \ud83d here")])
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes())
    assert read(path)[0].text.endswith("here")


HEADER = '{"guild": {"id": "1"}, "channel": {"id": "2"}'


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"MPQ\x1b\x00\x02\xff\xfe", "not a DiscordChatExporter export"),
        (b"[1, 2]", "not a DiscordChatExporter export"),
        (f"{HEADER}}}".encode(), "no list of messages"),
        (f'{HEADER}, "messages": [{{"id": "1"'.encode(), "cut short"),
        (f'{HEADER}, "messages": [{{"id": "1"}}]}}'.encode(), "message 1: timestamp"),
        (f'{HEADER}, "messages": {"[" * 1_000_000}'.encode(), "nested past the limit of 64"),
        (f'{HEADER}, "messages": ["{"x" * 5_000_000}"]}}'.encode(), "over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_export_is_refused_by_its_cause(tmp_path, content, cause):
    (path := tmp_path / "bad.json").write_bytes(content)
    with pytest.raises(InputError, match=rf"bad\.json: .*{cause}"):
        read(path)


@given(st.text('[]{}"\\x'), st.integers(1, 9), st.integers(60, 70))
def test_nesting_is_measured_rightly_whatever_strings_hold(text, chunk, depth):
    document = ("[" * depth + json.dumps([text, text])[1:-1] + "]" * depth).encode()
    reader = GuardedJson(BytesIO(b"[" + json.dumps(text).encode() + b"," + document + b"]"), "f")
    try:
        while reader.read(chunk):
            pass
    except InputError:
        assert depth + 1 > 64
    else:
        assert depth + 1 <= 64


def test_the_bundled_characters_load_by_name_or_as_a_folder(tmp_path):
    assert [c.name for c in read_characters([BUNDLED])] == ["Marlow", "Pip"]
    assert [c.name for c in read_characters([type(tmp_path)("Marlow")])] == ["Marlow"]


def test_a_character_file_needs_only_a_name_however_it_was_saved(tmp_path):
    (path := tmp_path / "a.toml").write_bytes(
        b'\xef\xbb\xbfName = "Ada"\r\nallow-bots = true\r\n[Disposition]\ndominant = "TI"'
    )
    assert read_character(path).disposition.dominant == "Ti"
    assert (read_character(path).name, read_character(path).allow_bots) == ("Ada", True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('voice = "x"', "name: Field required"),
        ('name = "A"\nintrests = []', "intrests: no such field; did you mean interests"),
        ('name = "A"\nquiet_hours = "1:00-2:00"', r"did you mean quiet_hours, in \[restraint\]"),
        ('name = "A"\n[needs]\nsocial_drain = -1', "needs.social_drain: .* greater than"),
        ('name = "A"\n[restraint]\ntimezone = "Mars"', "restraint.timezone"),
        ('name = "A"\n[disposition]\ndominant = "Xx"', "dominant must be one of"),
        ('name = "A"\nformat = 99\nnew_field = 1', "format: .*upgrade"),
        ("name = Ada", "not valid TOML.*line 1"),
        ("a = " + "[" * 9000, "nested too deeply"),
        ("#" * 100_001, "over the limit"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_character_file_names_the_field(tmp_path, content, cause):
    (path := tmp_path / "a.toml").write_text(content)
    with pytest.raises(InputError, match=rf"a\.toml: .*{cause}"):
        read_character(path)


@pytest.mark.parametrize("field", ["token", "token_variable"])
def test_a_token_pasted_into_the_file_is_refused_and_not_repeated(tmp_path, field):
    (path := tmp_path / "a.toml").write_text(f'name = "A"\n{field} = "MTAx.Gh7.secretpart"')
    with pytest.raises(InputError, match=field) as refusal:
        read_character(path)
    assert "secretpart" not in str(refusal.value)
