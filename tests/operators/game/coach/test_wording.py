"""What becomes of a model's answer."""

import json

import pytest

from quarkmind.model.llm import Failure
from tests.support.game.account import BASE, BLOCKED, Account

PLAYBOOKS = "Start another Supply Depot. You are blocked at 39/39, so nothing new can start."


def answer(text, option="A"):
    return json.dumps({"option": option, "text": text})


@pytest.fixture
def game():
    return Account(answering=False).game(coach="instructor")


def delivered(game):
    return [(advice.loop, advice.text, advice.worded_by) for advice in game.advice]


def test_a_sound_answer_goes_out_in_the_models_words(game):
    game.at(100, **BLOCKED).at(150).reply(answer("39/39: get a supply depot down."))
    assert delivered(game) == [(100, "39/39: get a supply depot down.", "model")]


@pytest.mark.parametrize(
    "text",
    [
        "I cannot help with that.",
        answer("Build a Supply Depot.", option="B"),
        answer("Build a Pylon."),
        answer("Build a Supply Depot and a Battlecruiser."),
        answer("Build 7 Supply Depots."),
        answer("Build five Supply Depots."),
        answer("Attack now."),
        answer("Build a Supply Depot <@everyone>"),
        answer("Build a Supply Depot. " * 20),
    ],
)
def test_an_unsound_answer_gives_way_to_the_playbook(game, text):
    assert delivered(game.at(100, **BLOCKED).reply(text)) == [(100, PLAYBOOKS, "playbook")]


def test_so_does_a_failure(game):
    game.at(100, **BLOCKED).reply(failure=Failure(kind="provider", detail="down"))
    assert delivered(game) == [(100, PLAYBOOKS, "playbook")]


def test_the_playbook_speaks_at_the_deadline_and_a_late_reply_is_dropped(game):
    assert game.at(100, **BLOCKED).at(212).advice == []
    game.at(213).reply(answer("Get a Supply Depot."))
    assert delivered(game) == [(100, PLAYBOOKS, "playbook")]


@pytest.mark.parametrize("then", [{"start": {"SupplyDepot": 1}}, {"result": "loss"}])
def test_advice_goes_out_before_its_outcome(game, then):
    game.at(100, **BLOCKED).at(110, **then)
    topics = [record.topic.name for record in game.account.records]
    assert topics.index("sc2.advice") < topics.index("sc2.outcomes")


def test_a_model_may_choose_another_option_and_is_checked_on_that(game):
    bank = {"minerals": 700, "gas": 300, "supply_used": 20}
    made = {"Marine": 6, "Marauder": 3}
    game.at(1, buildings=BASE | {"Barracks": 4, "BarracksTechLab": 4}, started=made)
    game.at(100, **bank).at(260).reply(answer("Queue four Marines.", option="B"))
    (request,) = game.values("llm.requests")
    assert "A. Start four Marauders" in request.prompt[1].content
    game.at(300, start={"Marauder": 4}).at(310, start={"Marine": 4})
    assert [advice.check.unit for advice in game.advice] == ["Marine"]
    assert game.outcomes == [(310, "endorsed")]


@pytest.mark.parametrize("live", [True, False])
def test_only_a_live_games_request_expires(live):
    game = Account(answering=False).game(live=live).at(100, **BLOCKED)
    (request,) = game.values("llm.requests")
    assert request.expires == (request.at + 5000 if live else None)
