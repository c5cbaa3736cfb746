"""Which files a report may replace."""

import pytest

from quarkmind.model.errors import InputError
from quarkmind.sinks.reports.pages import render_page, write_page

START = '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'


@pytest.mark.parametrize(
    "before",
    [
        "",
        render_page("kit/base.html.j2", {}),
    ],
    ids=["empty", "a report"],
)
def test_an_earlier_report_is_replaced(tmp_path, before):
    (path := tmp_path / "report.html").write_text(before, encoding="utf-8")
    write_page(path, "new")
    assert path.read_text() == "new"


@pytest.mark.parametrize(
    ("name", "before"),
    [
        ("notes.txt", b'About <meta name="generator" content="QuarkMind">'),
        ("site.html", f"{START}<title>Notes on QuarkMind</title>".encode()),
        ("picture.html", b"\x89PNG\xff\x00"),
        ("game.SC2Replay", b""),
    ],
)
def test_any_other_file_is_left_alone(tmp_path, name, before):
    (path := tmp_path / name).write_bytes(before)
    with pytest.raises(InputError, match=name):
        write_page(path, "new")
    assert path.read_bytes() == before


@pytest.mark.parametrize(("name", "cause"), [(".", "a folder"), ("gone/a.html", "does not exist")])
def test_a_place_that_cannot_hold_a_file_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        write_page(tmp_path / name, "new")
