"""A builder's file, and the mistakes in it."""

import json

import pytest

from tests.support.cli import quarkmind
from tests.support.needs import ROOT

EXAMPLE = (ROOT / "examples/freezers.py").read_text(encoding="utf-8")


def changed(folder, old, new, at):
    """The example with a change, and how the line that starts with `at` is to be named."""
    assert old in EXAMPLE
    (file := folder / "email.py").write_text(text := EXAMPLE.replace(old, new), encoding="utf-8")
    starts = [line.lstrip().startswith(at) for line in text.splitlines()]
    return file, f"email.py, line {starts.index(True) + 1}"


@pytest.mark.parametrize(
    ("old", "new", "at", "cause"),
    [
        ("SAFE = -15", "SAFE = = -15", "SAFE", "syntax"),
        ("SAFE = -15", "SAFE = cold", "SAFE", "NameError"),
        ("SAFE = -15", "import nowhere", "import nowhere", "nowhere"),
        ("count=2", "count=0", "return api.rate_limit", "at least 1"),
        (", api.on(api.Answered, to_page)", "", "def judge", "Answered"),
        ("api.Pending[Minute]", "api.Pending", "asked:", "say what its rows hold"),
        ("api.Table[api.Limited[Page]]", "api.Table[int]", "paged:", "extends `Record`"),
        ("class Page(api.Event)", "class Page(api.Record)", "class Page", "must extend `Event`"),
        ("zero=lambda _: ()", "zero=()", "minutes = api.agg", "`zero` is a function"),
        ("api.Tumbling(api.MINUTE)", "api.Tumbling('1m')", "api.Tumbling", "milliseconds"),
        ("def judge(tables: Tables)", "def judge(tables)", "verdicts =", "@dataclass of tables"),
        ("{Page: PAGES}", "{Minute: PAGES}", "FREEZERS", "does not hold that"),
        ("reads=(READINGS,)", "reads=('readings',)", "FREEZERS", "is no Topic"),
        ("minutes, judge,", "minutes, limit_pages, judge,", "def limit_pages", "nothing before it"),
        ("reads=(READINGS,)", "reads=READINGS", "FREEZERS", "reads=(TOPIC,)"),
    ],
)
def test_a_mistake_is_reported_at_its_line(tmp_path, old, new, at, cause):
    file, line = changed(tmp_path, old, new, at)
    quarkmind("run", file, "--home", tmp_path).refused(f"{line}:", cause)


def test_a_file_that_is_missing_or_has_no_processor_is_refused(tmp_path):
    (tmp_path / "empty.py").write_text("from quarkmind.api import CHAT")
    quarkmind("run", tmp_path / "empty.py").refused("empty.py", "no processor")
    quarkmind("topology", "--plugin", tmp_path / "gone.py").refused("gone.py", "no such file")
    quarkmind("tap", "pages", "--home", tmp_path).refused("--plugin")


def test_a_dead_letter_names_the_line_that_raised(tmp_path):
    file, line = changed(tmp_path, "(*readings, reading)", "1 / 0", "add=lambda")
    value = {"freezer": "a", "celsius": 1}
    lines = tmp_path / "in.jsonl"
    lines.write_text(json.dumps({"topic": "readings", "key": "k", "timestamp": 5, "value": value}))
    given = ("--plugin", file, "--home", tmp_path)
    assert "1 became dead letters: ZeroDivisionError" in quarkmind("feed", lines, *given).stderr
    (letter,) = quarkmind("tap", "dead.letters", "-e", *given).values("dead.letters")
    assert (letter["at"], letter["cause"]) == (5, f"ZeroDivisionError: division by zero ({line})")


def test_topology_shows_its_stages_and_the_topics_that_it_was_given():
    found = quarkmind("topology", "--json", "--plugin", ROOT / "examples/freezers.py").records
    (own,) = (one for one in found if one["processor"] == "freezers")
    assert [one["built_on"] for one in own["operators"]] == [
        ["aggregate"],
        ["ask_model"],
        ["rate_limit"],
    ]
    assert own["reads"] == ["readings", "llm.answers"]
