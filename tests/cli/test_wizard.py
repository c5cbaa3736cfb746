import json
import sys

import pexpect
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarkmind.model.character import Character
from quarkmind.services.wizard.draft import to_character, to_toml
from quarkmind.services.wizard.keywords import draft_from_keywords
from quarkmind.streams.sources.files.character_file import read_character
from tests.support.cli import environment, quarkmind
from tests.support.needs import ROOT
from tests.support.provider import provider

DRAFT = {
    "voice": 'You are "Wren".\nBe brief.',
    "interests": ["Tides"],
    "dominant": "Se",
    "auxiliary": "Se",
    "talk": "chatty",
    "replies": ["Aye."],
}


def new(
    out,
    *flags,
    describe="A shy, methodical librarian who loves maps, tea and old trains",
):
    return quarkmind(
        "character", "new", "--name", "Wren", "--describe", describe, "--out", out, *flags
    )


def test_a_description_becomes_a_file_to_match_and_nothing_is_overwritten_unasked(tmp_path):
    out = tmp_path / "wren.toml"
    assert new(out).status == 0
    wren, text = read_character(out), out.read_text()
    assert (wren.interests, wren.disposition.dominant) == (("maps", "tea", "old trains"), "Si")
    assert wren.needs.social_drain < Character(name="x").needs.social_drain
    assert text.count("# ") > 8
    assert draft_from_keywords("W", ["Loves tea, but never talks about politics"]).interests == [
        "tea"
    ]
    new(out, describe="loud").refused("wren.toml", "exists")
    assert out.read_text() == text


def test_the_interview_in_a_real_terminal(tmp_path):
    (tmp_path / "wren.toml").write_text("precious")
    words = ["-m", "quarkmind", "character", "new"]
    child = pexpect.spawn(sys.executable, words, cwd=tmp_path, env=environment(), encoding="utf-8")
    for expected, typed in [
        ("Its name", "Wren"),
        ("Describe it", ""),
        ("Who is it", "a sea captain"),
        ("love talking about", "storms and tea"),
        ("What is it like", "blunt"),
        ("How much", "chatty"),
        ("(?s)storms, tea.*Who are you.*Wren: .*What should change", "make her quiet"),
        ("(?s)once in 60 minutes.*What should change", ""),
        ("Save it as", ""),
        ("Overwrite it", "n"),
        ("Save it as", "captain.toml"),
    ]:
        child.expect(expected, timeout=60)
        child.sendline(typed)
    child.expect("Wrote captain.toml")
    assert child.wait() == 0
    assert (tmp_path / "wren.toml").read_text() == "precious"
    assert read_character(tmp_path / "captain.toml").disposition.dominant == "Te"


@pytest.mark.parametrize("second", [json.dumps(DRAFT), json.dumps(DRAFT | {"dominant": "Xx"})])
def test_a_models_draft_is_repaired_once_and_an_invalid_one_never_becomes_a_file(tmp_path, second):
    answers, out = iter(["I would love to help!", second]), tmp_path / "wren.toml"
    with provider(lambda _: next(answers)) as http:
        run = new(out, "--model", "openai/any", "--api-base", http.url)
    if "Xx" in second:
        run.refused("invalid twice", "dominant")
        assert not out.exists()
    else:
        assert (read_character(out).voice, read_character(out).interests) == (
            DRAFT["voice"],
            ("tides",),
        )


@given(st.text(st.characters(codec="utf-8"), min_size=1).map(str.strip).filter(bool))
def test_any_description_gives_a_file_that_reads_back_the_same(tmp_path_factory, description):
    drafted = to_character("Wren", draft_from_keywords("Wren", [description]))
    (path := tmp_path_factory.mktemp("wizard") / "a.toml").write_text(to_toml(drafted), "utf-8")
    assert read_character(path).model_dump() == drafted.model_dump()


def test_check_reports_every_bad_file(tmp_path):
    for name, content in {
        "a": 'name = "A"',
        "b": "name = 5",
        "c": 'name = "C"\nvoise = ""',
    }.items():
        (tmp_path / f"{name}.toml").write_text(content)
    run = quarkmind("character", "check", tmp_path)
    run.refused("b.toml: name", "c.toml: voise")
    assert "A is fine" in run.stdout


def test_the_published_schema_is_current():
    assert (
        quarkmind("character", "schema").stdout == (ROOT / "docs/character.schema.json").read_text()
    )
