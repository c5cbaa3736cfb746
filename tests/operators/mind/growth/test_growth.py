"""Seeded simulations through the real pipelines, with a model that classifies as it is told."""

import json
import random

import pytest

from quarkmind.model.character import DEFAULT_TERMS
from quarkmind.model.chat.events import Growth, Reaction
from quarkmind.model.provenance import Erase
from quarkmind.operators.chat.membership import Members
from quarkmind.operators.mind.growth.weights import GrowthTables
from tests.support.chat import LOUNGE, answer, character, seconds

pytestmark = pytest.mark.slow

DAY = 86_400
SHAPE = {"disposition": {"dominant": "Ti", "auxiliary": "Ne"}, "restraint": {"unprompted": False}}


def leaning(term, bias=0.7, seed=1):
    chance = random.Random(seed)

    def model(request):
        if request.purpose == "importance":
            return json.dumps(
                {"scores": [10] * request.answer_schema["properties"]["scores"]["minItems"]}
            )
        if request.purpose == "reflect":
            return json.dumps({"insights": [f"Insight {n} of {request.id}" for n in range(3)]})
        if request.purpose == "classify":
            return json.dumps(
                {"term": term if chance.random() < bias else chance.choice([*DEFAULT_TERMS])}
            )
        return None

    return model


def live(chat, days, sittings=1, each_day=lambda: None):
    """Each sitting gives one reflection, and so three signals."""
    for _ in range(days):
        for _ in range(sittings):
            chat.say("bo", "one thing", to="ada")
            chat.say("bo", "and another", to="ada")
            chat.wait(598)
        chat.wait(DAY - 600 * sittings)
        each_day()
    return chat.values("mind.evolutions")


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize(
    ("term", "kind", "after"),
    [
        ("Ne", "dominant_auxiliary_swap", ("Ne", "Ti")),
        ("Te", "dominant_replacement", ("Te", "Ne")),
        ("Ni", "auxiliary_replacement", ("Ti", "Ni")),
        ("Fe", "structural_reorganisation", ("Fe", "Ti")),
    ],
)
def test_a_steady_bias_gives_each_evolution_once_in_two_to_six_weeks(
    server, term, kind, after, seed
):
    chat = server(character(**SHAPE), script=leaning(term, seed=seed))
    evolutions = live(chat, 42)
    first = evolutions[0]
    assert (first.kind, first.after.dominant, first.after.auxiliary) == (kind, *after)
    assert 13 <= seconds(first) / DAY < 42  # its fourteenth day, counting the first
    assert sum(first.after.weights.values()) == pytest.approx(1)
    assert (first.after.weights[after[0]], first.after.weights[after[1]]) == (0.35, 0.2)
    assert len(first.evidence) == 5
    assert [one.kind for one in evolutions].count(kind) == 1


def test_the_new_profile_changes_later_prompts_and_classifications(server):
    chat = server(character(**SHAPE), script=leaning("Fe"))
    live(chat, 22)
    prompts, classifications = chat.prompts(), chat.prompts("classify")
    assert f"mostly {DEFAULT_TERMS['Ti']}" in prompts[0]
    assert DEFAULT_TERMS["Fe"] not in prompts[0]
    assert DEFAULT_TERMS["Fe"] in prompts[5]  # drift shows before any evolution
    assert f"{DEFAULT_TERMS['Ti']} (its strongest now)" in classifications[0]
    assert f"{DEFAULT_TERMS['Fe']} (its strongest now)" in classifications[-1]


def test_over_reinforcement_dampens(server):
    chat = server(character(**SHAPE), script=leaning("Ti"))
    assert live(chat, 30) == []
    assert {s.reason for s in chat.values("mind.signals") if s.kind == "dampened"} == {
        "over-reinforced"
    }


def test_a_year_of_uniform_noise_changes_nothing(server):
    chat = server(character(**SHAPE), script=leaning("Ti", bias=0))
    assert live(chat, 365) == []
    assert sum(signal.kind == "signal" for signal in chat.values("mind.signals")) == 3 * 365


def test_a_one_day_flood_changes_nothing(server):
    noise, flood = leaning("Te", bias=0), leaning("Te", bias=1)
    chat = server(
        character(**SHAPE), script=lambda r: (flood if 15 <= seconds(r) / DAY < 16 else noise)(r)
    )
    live(chat, 15)
    live(chat, 1, sittings=60)
    assert not any(f"mostly {DEFAULT_TERMS['Te']}" in prompt for prompt in chat.prompts())
    assert {signal.kind for signal in chat.values("mind.signals")} == {"signal"}
    assert live(chat, 15) == []
    assert sum(signal.term == "Te" for signal in chat.values("mind.signals")) >= 180


def test_restarts_and_edits_of_the_file_change_nothing(server, tmp_path):
    unbroken = live(server(character(**SHAPE), script=leaning("Te")), 25)
    chat = server(character(**SHAPE), script=leaning("Te"), home=tmp_path)

    def restart_with_an_edited_file():
        chat.restart()
        chat.join(character(voice=f"Edited at {chat.now}.", **SHAPE))

    assert live(chat, 25, each_day=restart_with_an_edited_file) == unbroken != []


def test_it_grows_in_a_channel_that_is_never_silent(server):
    chat = server(character(**SHAPE), script=leaning("Te"))
    for second in range(0, 1800, 10):
        chat.say(
            "bo" if second % 120 == 0 else "cy", to="ada" if second % 120 == 0 else (), after=10
        )
    assert chat.values("mind.signals")


def test_an_owner_freezes_thaws_and_rolls_back(server):
    chat = server(character(**SHAPE), script=leaning("Te"))

    def steer(change):
        chat.send(Growth(at=chat.at, character="Ada", change=change))

    steer("freeze")
    assert live(chat, 30) == chat.requests("classify") == []
    steer("thaw")
    (grown,) = live(chat, 22)
    steer("rollback")
    steer("rollback")
    _, undone = live(chat, 1)
    assert (undone.kind, undone.after) == ("rollback", grown.before)
    assert f"mostly {DEFAULT_TERMS['Ti']}" in chat.prompts()[-1]


def test_forgetting_a_person_takes_the_evidence_but_not_the_growth(server):
    chat = server(character(**SHAPE), script=leaning("Te"))
    live(chat, 22)
    chat.send(Erase(at=chat.at, authors=["bo"]))
    assert b"Insight" not in b"".join(row.payload for row in chat.rows())
    assert chat.runner.tables(GrowthTables, chat.key).dispositions["Ada"].evolved.dominant == "Te"


def test_bursts_of_mentions_with_idle_heartbeats_between_do_not_starve_growth(server):
    chat = server(character(**SHAPE), script=leaning("Te"))
    for number in range(20):
        chat.say("bo", to="ada", after=200 if number % 4 == 0 else 1)
    assert chat.values("mind.signals")


def test_reflection_sees_the_replies_reactions_and_silences_that_its_posts_met(server):
    posts = iter(("A joke.", "A tip.", "A lecture."))
    model = leaning("Te")
    chat = server(
        character(**SHAPE),
        script=lambda r: answer(text=next(posts)) if r.purpose == "decide" else model(r),
    )
    chat.say("bo", to="ada")
    for who in ("bo", "cy"):
        chat.wait().send(Reaction(at=chat.at, message="ada:1", channel="10", user=who, emoji="😂"))
    chat.say("cy", to="ada", channel=LOUNGE)
    chat.say("cy", "tell me more", channel=LOUNGE, reply_to="ada:2", after=10)
    (prompt,) = chat.wait(DAY).prompts("reflect")
    for post, met in (("joke", "😂 ×2"), ("tip", "1 reply"), ("lecture", "silence")):
        assert f"A {post}.\n>   [it met: {met}]" in prompt


def test_a_few_insights_are_in_every_later_prompt_whatever_it_is_about(server):
    chat = server(character(**SHAPE), script=leaning("Te"))
    live(chat, 5)
    learned = [prompt.partition("It is ")[0].count("> Insight") for prompt in chat.prompts()]
    assert learned == [0, 3, 3, 3, 3]


def test_growth_moves_needs_and_length_and_a_rollback_moves_them_back(server):
    written = character(
        disposition={"dominant": "Ti", "auxiliary": "Si"}, restraint=SHAPE["restraint"]
    )
    chat = server(written, script=leaning("Se", bias=1))
    live(chat, 16)
    chat.join(written)

    def rates():
        return chat.runner.tables(Members, chat.key).members["Ada"].character.needs

    assert rates().social_drain > written.needs.social_drain
    assert rates().expression_build > written.needs.expression_build
    assert rates().urgent_at < written.needs.urgent_at
    first, *_, last = chat.requests()
    assert last.max_tokens < first.max_tokens
    assert "shorter than you used to. You often let a reaction speak" in last.prompt[0].content
    chat.send(Growth(at=chat.at, character="Ada", change="rollback"))
    assert rates() == written.needs
