"""Advisories and commentary, and that every line agrees with its frame."""

import json
import re
from functools import cache

import pytest

from benchmarks.coach_practice import Series
from quarkmind.operators.game.claims import LONGEST_REMARK, keeps_to
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.services.game.practice import Fixture
from quarkmind.streams.sources.sc2.replay.frames import envelopes
from tests.support.game.account import BLOCKED, Account, real_recording
from tests.support.game.agreement import Facts, disagreements, fights_in

pytestmark = pytest.mark.slow

SIDES = [(f"d0{game}", number) for game in range(1, 10) for number in (1, 2)]


@cache
def reviewed(name, number):
    recording = real_recording(name)
    return Account().send(*envelopes(recording, recording.players[number - 1]))


@cache
def played(mode, seed, opponent=None):
    (series := Series()).play(Fixture(mode, seed, opponent))
    return series


def comments(game):
    return [(comment.loop, comment.text[:-1]) for comment in game.values("sc2.commentary")]


def assert_sound(game):
    assert disagreements(game.values) == []
    told = [comment.text[:-1] for comment in game.values("sc2.commentary")]
    said = [sentence for line in told for sentence in line.split(". ")]
    assert said and len(said) == len(set(said))
    lines = (*game.values("sc2.commentary"), *game.values("sc2.advisories"))
    assert max(len(line.text) for line in lines) <= LONGEST_REMARK


@pytest.mark.parametrize(("name", "number"), SIDES)
def test_a_replays_lines_agree_with_its_frames_and_never_repeat(name, number):
    assert_sound(reviewed(name, number))


@pytest.mark.parametrize(("mode", "seeds"), [("ai", 8), ("coach", 3)])
def test_so_do_those_of_practice_games(mode, seeds):
    for seed in range(1, seeds + 1):
        assert_sound(played(mode, seed))


def test_the_check_finds_a_changed_figure_or_unit():
    game = played("ai", 3, "rush")
    frames, (review,) = game.values("sc2.frames"), game.values("sc2.reviews")
    changed = 0
    for line in (*game.values("sc2.advisories"), *game.values("sc2.commentary")):
        larger = re.sub(r"\d+(?![\d,:])", lambda m: str(int(m[0]) + 70), line.text, count=1)
        for text in {larger, line.text.replace("Marine", "Thor")} - {line.text}:
            assert list(Facts(frames, fights_in(frames), review, line).faults(text)), text
            changed += 1
    assert changed > 8


def test_an_advisory_is_an_assessment():
    game = Account().game(mode="ai")
    game.at(100, lose={"Marine": 4}, home=True, sighted={"Zealot": 8}, enemies=("Zealot",))
    (advisory,) = game.values("sc2.advisories")
    assert advisory.known.endswith("You have 6 Marines, against 8 Zealots in sight")
    assert advisory.reading == "your army cannot hold this alone"
    assert advisory.text.endswith(f"I would {advisory.option}; the risk is that {advisory.risk}.")


@pytest.mark.parametrize("name", "abcd")
@pytest.mark.parametrize("home", [True, False])
def test_no_advisor_presses_with_no_army(name, home):
    game = Account().game(name, mode="ai").at(100, lose={"Marine": 9}, home=home, units={"SCV": 18})
    (advisory,) = game.values("sc2.advisories")
    assert "no army" in advisory.known and advisory.lean != "press"


def test_the_two_advisors_of_a_role_differ_in_every_situation():
    for entry in PLAYBOOK.assessments.values():
        (one, first), (other, second) = entry.views.items()
        assert PLAYBOOK.advisors[one].role == PLAYBOOK.advisors[other].role
        assert first.lean != second.lean and first.option != second.option


def test_a_cooldown_drops_a_small_remark_and_holds_a_large_one_back():
    game = Account().game().at(100, enemies=("Marine",)).at(150, **BLOCKED)
    game.at(209, enemies=("Thor",)).at(210).at(500)
    assert comments(game) == [
        (100, "First contact, and it is a Marine"),
        (210, "The enemy shows Thors"),
    ]


def test_an_arc_is_told_only_if_it_changes_the_story():
    game, two_bases = Account().game(), {"CommandCenter": 2, "SupplyDepot": 9}
    for minute, workers, marines in ((3, 24, 6), (4, 30, 6), (5, 36, 6), (6, 36, 30)):
        units = {"SCV": workers, "Marine": marines}
        game.at(minute * 1344, workers=workers, units=units, buildings=two_bases)
    assert comments(game) == [
        (4032, "You are playing for economy, with 24 SCVs on two bases"),
        (
            8064,
            "The money is going into army now, with the economy at 36 SCVs on two bases. "
            "Your army is built on Marines",
        ),
    ]


def test_no_odds_are_told_in_a_base_trade_and_the_result_comes_last():
    told = [comment.text for comment in reviewed("d06", 2).values("sc2.commentary")]
    trade = next(n for n, text in enumerate(told) if "base trade" in text)
    assert "%" not in "".join(told[trade:]) and told[-1].startswith("You lose at 7:48")


def test_a_replay_tells_both_builds_and_the_odds_as_hindsight():
    told = [c.text for c in reviewed("d03", 1).values("sc2.commentary") if c.hindsight]
    assert "You open with Hatchery first" in told[0] and "they open with" in told[0]
    assert any("%" in text for text in told)
    assert not any(comment.hindsight for comment in played("ai", 1).values("sc2.commentary"))


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("And there it is, Thors on the field!", True),
        ("Thors and Banshees on the field!", False),
        ("Three Thors on the field!", False),
        ("Thors! That wins the game!", False),
        ("The Thors are attacking!", False),
        ("Thors, says @everyone", False),
        ("Well, look at what they have there!", False),
        ("Thors", False),
    ],
)
def test_a_model_may_word_commentary_and_add_nothing(text, kept):
    game = Account(answering=False).game(narrated=True).at(10, enemies=("Marine",))
    game.at(200, enemies=("Thor",)).reply(json.dumps({"text": text}))
    assert comments(game)[-1][1] == (text[:-1] if kept else "The enemy shows Thors")
    prompt = game.values("llm.requests")[-1].prompt[1].content
    assert "Already said:\n- First contact" in prompt and "Facts: The enemy shows Thors" in prompt


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Your 6 Marines face 8 Zealots, and you lose 900 for 300.", True),
        ("Your 6 Zealots face 8 Marines.", False),
        ("You lose 300 for 900.", False),
    ],
)
def test_a_model_may_not_swap_figures(text, kept):
    facts = "You have 6 Marines, against 8 Zealots. You lose 900 in resources and kill 300."
    assert keeps_to(text, facts) == kept


@pytest.mark.parametrize(
    ("old", "new", "by"),
    [
        ("I would", "You could", "model"),
        ("risk", "thing", "playbook"),
        ("39/39", "once", "playbook"),
    ],
)
def test_a_model_may_not_drop_an_advisorys_facts_or_its_risk(old, new, by):
    game = Account(answering=False).game(mode="ai").at(100, **BLOCKED)
    draft = json.loads(game.values("llm.requests")[-1].stock)["text"]
    (advisory,) = game.reply(json.dumps({"text": draft.replace(old, new)})).values("sc2.advisories")
    assert advisory.worded_by == by
