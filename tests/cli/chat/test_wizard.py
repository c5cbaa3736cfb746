import json
import sys
import tomllib

import pexpect
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarkmind.model.character import Character
from quarkmind.services.wizard.draft import to_character, to_toml
from quarkmind.services.wizard.keywords import draft_from_keywords
from quarkmind.services.wizard.limits import stated_limits, with_limits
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
    (tmp_path / "sea charts.md").write_text("# Charts")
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
        ("Save it as", "cast/captain.toml"),
        ("Which channels", "#general and #harbour"),
        ("answer from", "nowhere.md"),
        ("(?s)no such file.*answer from", "sea charts.md, #rules"),
        ("take up questions", "help"),
        ("learn from", ""),
    ]:
        child.expect(expected, timeout=60)
        child.sendline(typed)
    child.expect("Wrote cast/captain.toml")
    assert child.wait() == 0
    assert (tmp_path / "wren.toml").read_text() == "precious"
    wren = read_character(tmp_path / "cast/captain.toml")
    assert wren.disposition.dominant == "Te"
    assert wren.knowledge == (str(tmp_path / "sea charts.md"),)
    assert (wren.knowledge_channels, wren.help_in, wren.learn_from) == (("rules",), ("help",), ())
    assert wren.channels == ("general", "harbour", "rules", "help")


def test_limits_reach_the_file_though_the_model_ignores_them(tmp_path):
    out, wish = tmp_path / "wren.toml", "A sailor, only in #general. No DMs. In #general, no puns"
    with provider(lambda _: json.dumps(DRAFT)) as http:
        run = new(out, "--model", "openai/any", "--api-base", http.url, describe=wish)
    wren = read_character(out)
    assert (wren.channels, wren.allow_dms) == (("general",), False)
    assert wren.in_channel["general"].rules == ("In #general no puns",)
    assert "Channels   #general" in run.stdout


def test_the_input_may_end_before_the_optional_questions(tmp_path):
    typed = "Wren\nLoves tea. Never in #staff, no DMs\n\n\n"
    run = quarkmind("character", "new", stdin=typed, cwd=tmp_path)
    wren = read_character(tmp_path / "wren.toml")
    assert (wren.interests, wren.never_in, wren.channels) == (("tea",), ("staff",), ())
    assert "says nothing" not in run.stdout


@pytest.mark.parametrize(
    ("wish", "fields"),
    [
        ("Only talks in #general and #off-topic.", {"channels": ["general", "off-topic"]}),
        ("restrict it to the general channel", {"channels": ["general"]}),
        ("#🎮-games only", {"channels": ["🎮-games"]}),
        ("It must not post outside #bots", {"channels": ["bots"]}),
        ("Don't talk anywhere except #bots", {"channels": ["bots"]}),
        ("Stay out of #politics, #news and #nsfw", {"never_in": ["politics", "news", "nsfw"]}),
        ("active everywhere except #staff", {"never_in": ["staff"]}),
        ("only in #a but not in #b", {"channels": ["a"], "never_in": ["b"]}),
        ("only answers questions in #help", {"channels": ["help"], "help_in": ["help"]}),
        ("helps in #help and learns from #dev", {"help_in": ["help"], "learn_from": ["dev"]}),
        ("runs the help desk in #a and pings @Mods", {"help_in": ["a"], "help_role": "Mods"}),
        ("knows #rules", {"knowledge_channels": ["rules"]}),
        ("the #1 fan of C# who only answers @Members", {"roles": ["Members"]}),
        ("only speaks when spoken to", {"restraint": {"unprompted": False}}),
        (
            "quiet between 11pm and 7am Europe/Berlin",
            {"restraint": {"quiet_hours": "23:00-07:00", "timezone": "Europe/Berlin"}},
        ),
        ("$0.50 a day, under 200 characters", {"budget": {"dollars": 0.5}, "longest_post": 200}),
        ("only French in #fr", {"in_channel": {"fr": {"rules": ["only French in #fr"]}}}),
        ("never swears in #a", {"in_channel": {"a": {"rules": ["never swears in #a"]}}}),
        ("with a budget of $1 per day", {"budget": {"dollars": 1}}),
        ("earns $50 a day in the Europe/Asia trade", {}),
        ("sleeps from 11 to 7", {}),
        ("a quiet monk who only smiles when asked, and never met good DMs", {}),
    ],
)
def test_a_stated_limit_becomes_a_setting_that_the_file_keeps(wish, fields):
    assert stated_limits([wish]).fields == fields
    limited = with_limits(Character(name="Wren"), fields)
    assert Character(**tomllib.loads(to_toml(limited))).model_dump() == limited.model_dump()


def test_later_wishes_replace_or_extend_limits_and_the_rest_is_left_to_describe_it():
    assert stated_limits(["only in #a", "only in #b"]).fields == {"channels": ["b"]}
    assert stated_limits(["only in #a", "also in #b"]).fields == {"channels": ["a", "b"]}
    wishes = ["A grumpy pirate only in #a", "Loves tea, and it should never post in #b. Blunt."]
    assert stated_limits(wishes).wishes == ["A grumpy pirate", "Loves tea. Blunt."]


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


def test_each_limit_in_the_file_has_its_meaning_above_it(tmp_path):
    words = [
        "--describe",
        "A captain. Never in #politics, and no DMs.",
        "--out",
        tmp_path / "a.toml",
    ]
    assert quarkmind("character", "new", "--name", "Wren", *words).status == 0
    written = (tmp_path / "a.toml").read_text(encoding="utf-8")
    fields = json.loads((ROOT / "docs/character.schema.json").read_text())["properties"]
    for name in ("never_in", "allow_dms"):
        assert f"# {fields[name]['description']}\n{name} = " in written
