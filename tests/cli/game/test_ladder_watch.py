"""The companion and `coach watch`, against a loopback client."""

import asyncio
import signal
import subprocess
import sys
import threading
from contextlib import asynccontextmanager, closing
from dataclasses import replace

import pytest

from quarkmind.cli.game.ladder import Accounts
from quarkmind.model.game.hindsight import BuildStep
from quarkmind.model.game.ladder import ChosenBuild, Entrant
from quarkmind.model.record import SECOND
from quarkmind.operators.game.ladder.tables import Match
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.runtime.embedded.session import open_runner
from quarkmind.services.game import companion
from quarkmind.stores.sqlite.reader import SqliteReader
from quarkmind.streams.sources.sc2.ladder.matches import Wishes
from quarkmind.streams.sources.sc2.replay.file import ReplayHeader
from quarkmind.wall_clock import wall_clock
from tests.support.cli import COMMAND, environment, quarkmind
from tests.support.game.ladder_client import ladder_client
from tests.support.game.replay_writer import sample_game, write_replay

PLAYERS = (("Rival", "Terran"), ("Sample", "Protoss"))
STEPS = [BuildStep(loop=448 * n, supply=14 + n, name="Gateway") for n in (1, 2, 3)]
BUILD = ChosenBuild(game="g", title="Gates", race="Protoss", against=None, steps=tuple(STEPS))


@pytest.fixture
def client():
    with ladder_client() as served:
        yield served


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


async def polled(client, times=6):
    """Wait until the companion has looked again."""
    asked = len(client.requests)
    await until(lambda: len(client.requests) >= asked + times)


@asynccontextmanager
async def accompanied(settings, client):
    shown, warnings = [], []
    wishes, url = Wishes("commander", builds=(BUILD,)), f"http://{client.address}"
    running = companion.Companion(
        settings,
        url,
        lambda _: ("key", 1),
        wishes,
        lambda e: shown.append(e.value),
        warnings.append,
    )
    task = asyncio.create_task(running.run())
    try:
        yield shown, warnings
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.setattr(companion, "POLL_SECONDS", 0.01)
    monkeypatch.setattr(companion, "OFF_SECONDS", 0.01)
    return DeploymentSettings(home=tmp_path)


async def test_it_rides_out_odd_answers_and_is_silent_in_a_replay(settings, client):
    client.odd = (200, b"<html>")
    async with accompanied(settings, client) as (shown, warnings):
        await polled(client)
        client.load(*PLAYERS)
        client.odd = None
        await until(lambda: shown)
        client.odd = (500, b"")
        await polled(client)
        client.at(15)
        client.odd = None
        await until(lambda: len(shown) == 2)
        await polled(client)
        client.game = client.game | {"isReplay": True}  # the player has left, and rewinds
        client.at(35)
        await polled(client, 40)
    assert [shown[0].title, shown[1].text] == [
        "Sample (Protoss) vs Rival (Terran)",
        "Gateway at 15!",
    ]
    assert (len(shown), warnings, set(client.requests)) == (2, [], {"/ui", "/game"})
    with closing(SqliteReader(settings.home)) as store:
        match = Match.from_json(store.stored_row("game.matches", "key", shown[0].game))
    assert match.heard == tuple(prompt.id for prompt in match.said) == (shown[1].id,)


async def test_a_prompt_that_waited_for_the_home_is_dropped(settings, client, monkeypatch):
    async with accompanied(settings, client) as (shown, warnings):
        with open_runner(settings.home, None):
            client.load(*PLAYERS)
            await polled(client)
            client.at(15)
            await polled(client)
            monkeypatch.setattr(companion, "wall_clock", lambda: wall_clock() + 20 * SECOND)
            await until(lambda: warnings)
        client.at(35)
        await until(lambda: len(shown) == 2)
    assert "another QuarkMind process" in warnings[0] and shown[1].text == "Gateway at 16!"


def test_the_player_is_the_owner_of_the_replays(tmp_path, capsys):
    headers = {
        tmp_path / name: ReplayHeader(0, {"mine": "Ada", name: name}) for name in ("Bob", "Cy")
    }
    ada, bob, cy = (Entrant(name=name, race="Zerg") for name in ("Ada", "Bob", "Cy"))
    (accounts := Accounts(None)).add_owners(headers)
    assert accounts.identify([bob, ada]) == ("mine", 1)
    assert accounts.identify([bob, cy]) is None and "Bob nor Cy" in capsys.readouterr().err
    (accounts := Accounts("bob")).add_owners(headers)
    assert accounts.identify([bob, ada]) == ("Bob", 0)


def test_bad_flags_are_refused_before_the_watch_begins(tmp_path, client):
    words = ("coach", "watch", tmp_path, "--home", tmp_path / "home", "--client")
    quarkmind(*words, "off", "--prompts").refused("--client off")
    replay = write_replay(tmp_path / "two-people.SC2Replay", sample_game())
    quarkmind(*words, client.address, "--build", replay).refused("two-people", "--player")
    assert client.requests == []


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGINT to send")
def test_the_command_briefs_prompts_and_checks_the_replay(tmp_path, client):
    (folder := tmp_path / "1-S2-1-1").mkdir()
    first = write_replay(folder / "first.SC2Replay", sample_game())
    words = ["coach", "watch", folder, "--home", tmp_path / "home", "--build", first, "--prompts"]
    variables = environment(QUARKMIND_CLIENT=client.address)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "encoding": "utf-8"}
    with subprocess.Popen([*COMMAND, *words], env=variables, **pipes) as watching:
        (watchdog := threading.Timer(60, watching.kill)).start()

        def shown(words):
            return next(line for line in watching.stdout if words in line)

        try:
            shown("Victory")
            client.load(*PLAYERS)
            assert "1–0" in shown("against this name")
            client.at(13)
            assert "14" in shown("0:13")
            client.end()
            write_replay(folder / "next.SC2Replay", replace(sample_game(), began=wall_clock()))
            assert "1 of 1" in shown("on time")
        finally:
            watching.send_signal(signal.SIGINT)
            watchdog.cancel()
    assert watching.returncode == 0
