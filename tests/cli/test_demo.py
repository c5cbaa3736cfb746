"""The demo, and the commands that look into the home it leaves."""

import json
import shutil

import pytest

from tests.support.cli import quarkmind


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    return quarkmind("demo", "--home", home), home


@pytest.fixture
def home(demo, tmp_path):
    return ["--home", shutil.copytree(demo[1], tmp_path / "home")]


def test_it_shows_both_worlds_and_says_that_they_are_synthetic(demo):
    run, _ = demo
    for part in (
        "synthetic",
        "◆ Pip to",
        "holds back",
        "Ne, Fe → Fe, Ne",
        "✓ endorsed",
        "✗ challenged",
    ):
        assert part in run.stdout
    _, before, after = run.stdout.split("Slugs ate my beans. What now?")
    assert ["doing all right?" in part.split("\n")[1] for part in (before, after)] == [False, True]
    assert run.stderr.count("No model is set") == 1


def test_with_json_it_prints_only_records():
    topics = {record["topic"] for record in quarkmind("demo", "--json").records}
    assert topics >= {"chat.actions", "mind.evolutions", "sc2.advice", "sc2.outcomes"}
    assert "dead.letters" not in topics


def test_show_freeze_and_rollback(home):
    def shown():
        return json.loads(quarkmind("character", "show", *home, "--json").stdout)

    assert "Words that keep coming up" in quarkmind("character", "show", *home).stdout
    assert shown()["disposition"]["dominant"] == "Fe"
    for command in ("freeze", "rollback"):
        assert quarkmind("character", command, *home).status == 0
    assert (shown()["disposition"]["dominant"], shown()["frozen"]) == ("Ne", True)
    quarkmind("character", "rollback", *home).refused("no evolution")


def test_search_takes_a_file_of_queries_however_it_was_saved(home, tmp_path):
    (queries := tmp_path / "q.txt").write_bytes(b"\xef\xbb\xbfhumming synth\r\n\r\nxyzzy\r\n")
    found = quarkmind(
        "memory", "search", "--queries", queries, "--limit", 2, *home, "--json"
    ).records
    assert [(line["query"], len(line["memories"])) for line in found] == [
        ("humming synth", 2),
        ("xyzzy", 0),
    ]
    assert found[0]["memories"][0]["sources"] == ["1003"]


@pytest.mark.parametrize(("typed", "kept"), [("n\n", True), ("", True), ("Y\n", False)])
def test_forget_asks_first(home, typed, kept):
    assert quarkmind("memory", "forget", "11", *home, stdin=typed).status == 0
    assert ("synth hums" in quarkmind("memory", "export", *home).stdout) == kept


def test_a_home_with_nothing_in_it_or_no_such_character_is_named(home, tmp_path):
    quarkmind("memory", "search", "x", "--home", tmp_path / "typo").refused(
        "typo", "nothing is kept"
    )
    quarkmind("memory", "search", "x", "--character", "Bob", *home).refused("--character Pip")
    quarkmind("memory", "forget", "rye_guy", "--yes", *home).refused("rye_guy", "not a name")
    quarkmind("chat", "why", "42", *home).refused("message 42")
