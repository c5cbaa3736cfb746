"""One set of pipelines gives one result, whichever runner runs it and wherever its state goes."""

import json

import pytest

from quarkmind.model.table import StoredRow
from quarkmind.operators.mind.growth.weights import Bucket, SignalWindow
from quarkmind.runtime.topology import known_tables
from quarkmind.wall_clock import wall_clock
from tests.support.cli import quarkmind
from tests.support.deployment import System
from tests.support.game.account import sample_frames
from tests.support.needs import real_data
from tests.support.traffic import Traffic, join, message, replayed
from tests.support.waiting import until

OF_A_GAME = ("sc2.moments", "sc2.advice", "sc2.outcomes", "sc2.results")


@pytest.fixture(scope="module")
def game():
    return list(sample_frames())


def test_a_real_export_and_a_real_replay(deployment):
    export, replay = real_data("chat/2009-10-01_17.json"), real_data("sc2/d01.SC2Replay")
    authors = [m["author"]["id"] for m in json.loads(export.read_bytes())["messages"]]
    author = max(sorted(set(authors)), key=authors.count)
    assert deployment.run("feed", export, replay, "--as", author).status == 0
    deployment.work_off()

    tapped = deployment.run("tap", "chat.attention", *OF_A_GAME, "-e")
    chat = quarkmind("chat", "replay", export, "--as", author, "--json")
    assert tapped.values("chat.attention") == chat.values("chat.attention") != []
    coach = quarkmind("coach", "replay", replay, "--json")
    for topic in OF_A_GAME:
        assert tapped.values(topic) == coach.values(topic) != []


def test_state_moves_from_4_partitions_to_16_in_the_middle_of_a_game(deploy, game, tmp_path):
    whole = replayed(tmp_path / "whole", game)
    (advice,) = whole.values("sc2.advice").values()
    cut = 1 + next(n for n, e in enumerate(game) if e.value.loop >= advice[2]["loop"])

    small, large, file = deploy(), deploy(partitions=16), tmp_path / "state.jsonl"
    # Signals take days of reflection to gather, so one server starts with some.
    signals = SignalWindow(days={20_000: Bucket(counts={"curious": 3})})
    small.ask(
        lambda b: b.restore([StoredRow("mind.signals", "history:0", "Ada", signals.to_json())])
    )
    traffic = Traffic(small)
    traffic.send(1000)
    small.publish(game[:cut])
    worker = small.worker()
    assert small.run("state", "export", file, "--drain").status == 0
    worker.stop()
    assert large.run("state", "import", file).status == 0
    for table in known_tables():
        assert large.table(table) == small.table(table)
    for table in ("chat.needs", "mind.signals", "game.commitments"):
        assert large.table(table), table

    large.publish([*game[cut:], traffic.sent[-1]])
    large.work_off()
    assert large.read("chat.attention") == []  # it knows that message already
    for topic in OF_A_GAME:
        halves = [
            v for half in (small, large) for part in half.values(topic).values() for v in part
        ]
        assert [halves] == list(whole.values(topic).values())


def test_a_character_moves_from_sqlite_to_running_workers_and_back(deployment, tmp_path):
    now, file = wall_clock(), tmp_path / "state.jsonl"
    home, back = System(home=tmp_path / "home"), System(home=tmp_path / "back")
    home.publish([join("1", now, "live"), message("1", 1, now, mentions=["ada"], ingested=now)])
    assert home.run("state", "export", file).status == 0

    deployment.worker().ready()
    assert deployment.run("state", "import", file).status == 0
    # No record follows: the workers find the imported deadline by themselves, and answer.
    assert until(lambda: deployment.values("chat.actions"))["1"][0]["target"] == "1"
    deployment.run("state", "import", file).refused(file, "--replace")

    assert deployment.run("state", "export", file, "--drain").status == 0
    assert back.run("state", "import", file).status == 0
    assert back.table("chat.history") == home.table("chat.history") != {}
