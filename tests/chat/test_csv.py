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
        assert ([m.text for m in spool], spool.skipped) == (["nested"], [tmp_path / "notes.json"])


@given(
    st.lists(st.text('a ,;"\n\t|é#', min_size=1).map(str.strip), min_size=1),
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
