"""CSV exports, old and new, and folders of exports."""

import csv
import io
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarkmind.model.character import Character
from quarkmind.model.errors import InputError
from quarkmind.streams.sources.exports.dates import read_date
from quarkmind.streams.sources.exports.history import history_envelopes, stand_in_id
from quarkmind.streams.sources.exports.reading import read_exports
from tests.support.exports import export, message

HEADER = "AuthorID,Author,Date,Content,Attachments,Reactions\n"
CLEAN = HEADER + '"1","bo","2026-01-20T18:05:00.0000000+00:00","hi, ""you""\nthere","",""\n'
AT = int(datetime(2026, 1, 20, 18, 5, tzinfo=UTC).timestamp() * 1000)


def read(folder, files, **options):
    for name, content in files.items():
        (folder / name).write_bytes(content.encode())
    with read_exports([folder], **options) as spool:
        return list(spool)


def rows(*said):
    return HEADER + "".join(f"1,bo,{date},{text},,\n" for date, text in said)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "My export\n\n" + CLEAN + "\n,,,,,\n",
        "Author;Date;Content;Attachments;\n"
        '"bo#1234";"20-Jan-26 06:05 PM";"hi, ""you""\nthere";"";\n',
        'sep=;\nauthor id;AUTHOR;date;content\n1,23E+17;bo;20.01.2026 18:05;"hi, ""you""\nthere"\n',
        'Content\tDate\tAuthor\n"hi, ""you""\nthere"\t1/20/2026 6:05 PM\tbo\n',
        'Author,Date,Content\nbo,46042.753472222,"hi, ""you""\nthere"',
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    (found,) = read(tmp_path, {"GENERAL.CSV": content})
    assert (found.at, found.name, found.text) == (AT, "bo", 'hi, "you"\nthere')


def test_the_order_of_day_and_month_comes_from_the_file_or_a_flag_and_is_never_guessed(tmp_path):
    told = read(tmp_path, {"a.csv": rows(("02/01/2026 18:05", "x"), ("20/01/2026 18:05", "y"))})
    assert told[0].at == AT - 18 * 86_400_000
    unclear = {"a.csv": rows(("02/01/2026 18:05", "x"))}
    assert read(tmp_path, unclear, dates="day-first")[0].at == told[0].at
    with pytest.raises(InputError, match=r"line 2: the date '02/01/2026 18:05' .*--dates"):
        read(tmp_path, unclear)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN[:-12], "line 3: the file is cut short"),
        (rows(("18:05", "x")), "line 2: .* lacks its year"),
        (rows(("20-Mai-26 18:05", "x")), "line 2: .* is not a date"),
        (rows(("20/01/2026", "x"), ("01/20/2026", "y")), "line 3: .* is not day-first"),
        (rows(("2026-01-20", "a,b,c,d")), "line 2: it has 9 fields"),
        (rows(("2026-01-20", "x" * 20_001)), "line 2: .* over the limit"),
        (rows(("0001-01-20", "x")), "between 1970 and 2200"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_bad_row_is_refused_by_line_and_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=rf"a\.csv: .*{cause}"):
        read(tmp_path, {"a.csv": content})


def test_parts_keep_their_order_and_an_overlap_counts_once(tmp_path):
    name, minute = "Club - Text - general [77]", "20-Jan-26 06:05 PM"
    found = read(
        tmp_path,
        {
            f"{name} [part 10].csv": rows((minute, "c"), (minute, "d")),
            f"{name} [part 2].csv": rows((minute, "b"), (minute, "c")),
            f"{name}.csv": rows((minute, "a"), (minute, "a")),
        },
    )
    assert [m.text for m in {m.id: m for m in found}.values()] == ["a", "a", "b", "c", "d"]
    assert {(m.place.id, m.place.name) for m in found} == {("77", "general")}


def test_mentions_are_read_from_the_text_and_attachments_from_windows_paths(tmp_path):
    wren = Character(name="Captain Wren")
    content = HEADER + r"1,bo,2026-01-20,hi @captain wren! me@bo.example @nobody,x_Files\cat.png,"
    (tmp_path / "a.csv").write_text(content)
    with read_exports([tmp_path]) as spool:
        _, said, _ = (envelope.value for envelope in history_envelopes(spool, [wren]))
    assert (said.mentions, said.attachments[0].name) == ((stand_in_id(wren),), "cat.png")


def test_a_folder_is_searched_and_what_is_no_export_is_named_and_skipped(tmp_path):
    for folder in ("nested", "a.json_Files"):
        (tmp_path / folder).mkdir()
        export(tmp_path / folder / "A.JSON", [message(1, 1, content=folder)])
    (tmp_path / "notes.json").write_text("{}")
    with read_exports([tmp_path]) as spool:
        assert [m.text for m in spool] == ["nested"]
        (skipped,) = spool.skipped
    assert str(skipped).startswith(f"{tmp_path / 'notes.json'}: not a DiscordChatExporter export")


def test_a_broken_file_in_a_folder_is_named_and_gives_none_of_its_messages(tmp_path):
    many = "".join(f"2,eve,2026-01-20,line {n},,\n" for n in range(300))
    (tmp_path / "a.csv").write_text(f"{HEADER}{many}2,eve,never,x,,\n")
    (tmp_path / "b.csv").write_text(rows(("2026-01-20", "good")))
    (tmp_path / "c.json").touch()
    with read_exports([tmp_path]) as spool:
        assert ([m.text for m in spool], list(spool.authors)) == (["good"], [("1", "bo")])
        first, second = map(str, spool.skipped)
    assert "a.csv: line 302: the date 'never'" in first
    assert "c.json: the file is empty" in second
    with pytest.raises(InputError, match="line 302"), read_exports(sorted(tmp_path.iterdir())):
        pass


ID = "1012224565567721552"


@pytest.mark.parametrize(
    ("stem", "channel", "name"),
    [
        (f"Club - Text - Top 10 [2025] games [{ID}]", ID, "Top 10 [2025] games"),
        ("Top 10 [2025] games [77]", "77", "Top 10 [2025] games"),
        ("Club [2025] - Text - general [77] (after 2026-01-01) [part 2]", "77", "general"),
        (f"Club - help - Crash - on start [{ID}] old [2]x", ID, "Crash - on start"),
        ("Club - The Sequel - Text - general [77] - Copy", "77", "general"),
        ("Top 10 [2025] games", None, "Top 10 [2025] games"),
    ],
)
def test_the_channel_is_the_last_bracketed_number_of_the_name(tmp_path, stem, channel, name):
    (found,) = read(tmp_path, {f"{stem}.csv": CLEAN})
    assert found.place.name == name
    assert found.place.id == channel if channel else found.server == "csv"


def test_joins_pins_and_other_notices_are_not_speech(tmp_path):
    notices = ["Joined the server.", "Pinned a message.", "Started a thread.", ""]
    notices += ["Started a call that lasted 12 minutes.", "Changed the channel name: x"]
    speech = ["Joined the server. Hello!", "I pinned a message.", "Added Eve to the group."]
    found = read(tmp_path, {"a.csv": rows(*(("2026-01-20", text) for text in notices + speech))})
    assert [m.text for m in found] == speech


@pytest.mark.parametrize(
    ("text", "mentioned"),
    [
        ("@Marlow are you there?", ["9"]),
        ("你好@Marlow", ["9"]),
        ("@Bo Peep and @wren: hi", ["2", "3"]),
        ("<@3> as --markdown false writes it", ["3"]),
        ("@Sam could be either", []),
        ("@Sam Hill could not", ["4"]),
        ("@here and @everyone", []),
    ],
)
def test_a_mention_by_display_name_finds_the_author(tmp_path, text, mentioned):
    people = {9: "helper#0001", 2: "bo.peep", 3: "wren_87", 4: "sam.hill", 5: "sam_k", 6: "here4u"}
    before = "".join(f"{id_},{name},2026-01-19,hi,,\n" for id_, name in people.items())
    (tmp_path / "a.csv").write_text(f"{HEADER}{before}1,al,2026-01-20,{text},,", encoding="utf-8")
    with read_exports([tmp_path]) as spool:
        *_, said, _ = history_envelopes(spool, [Character(name="Marlow")], as_author="9")
    assert list(said.value.mentions) == mentioned


@given(
    st.lists(st.text('a ,;"\n\t|é#', min_size=1).map(str.strip).filter(bool), min_size=1),
    st.sampled_from(",;\t|"),
)
def test_any_text_survives_any_separator(tmp_path_factory, texts, separator):
    writer = csv.writer(content := io.StringIO(), delimiter=separator)
    writer.writerows([["Author", "Date", "Content"], *(["bo", "2026-01-20", t] for t in texts)])
    found = read(tmp_path_factory.mktemp("csv"), {"a.csv": content.getvalue()})
    assert [m.text for m in found] == texts


@given(
    st.datetimes(datetime(2015, 1, 1), datetime(2040, 1, 1)),  # noqa: DTZ001
    st.sampled_from(["%d-%b-%y %I:%M %p", "%d/%m/%Y %H:%M", "%d.%m.%y %H:%M", "%Y/%m/%d %H:%M"]),
)
def test_any_date_reads_back(moment, spelling):
    expected = moment.replace(second=0, microsecond=0, tzinfo=UTC)
    assert read_date(moment.strftime(spelling), "day-first") == expected


@given(st.text('0123456789-/.:, TZ+aPM"\n;'))
def test_any_row_is_read_or_refused_by_name(tmp_path_factory, junk):
    try:
        found = read(tmp_path_factory.mktemp("csv"), {"a.csv": f"{HEADER}1,bo,{junk},x,,\n"})
    except InputError as error:
        assert "a.csv" in str(error)
    else:
        assert found[-1].text.endswith("x")
