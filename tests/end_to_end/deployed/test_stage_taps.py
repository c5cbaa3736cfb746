"""`tap PROCESSOR/STAGE`, on a home and on workers."""

import json
import subprocess
from contextlib import contextmanager

import pytest

from tests.support.chat import LOUNGE
from tests.support.cli import COMMAND, environment
from tests.support.needs import ROOT
from tests.support.traffic import join, message
from tests.support.waiting import until

KEY = "history:a"


@contextmanager
def started(system, *words, sign):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, *words], env=environment(**system.variables()), **pipes) as it:
        try:
            assert any(sign in line for line in it.stderr)
            yield it
        finally:
            it.kill()


@pytest.fixture
def running(system):
    if system.settings.deployed:
        system.worker().ready()
        yield system
    else:
        with started(system, "run", ROOT / "examples/freezers.py", sign="Running"):
            yield system


def test_it_shows_one_keys_records_and_rows_until_they_are_erased(running):
    running.publish(
        [join(KEY), join("history:b"), message(KEY, 101, author="gone", text="said before")]
    )
    running.drain()
    with started(running, "tap", "chat/*", "-k", KEY, sign="Tapping") as tap:
        running.publish([message("history:b", 2, text="other key"), message(KEY, 3, author="2")])
        moves = []
        while not (moves and moves[-1]["stage"] == "classify_attention"):
            moves.append(json.loads(tap.stdout.readline())["value"])
        assert running.run("memory", "forget", "gone", "--yes").status == 0
        running.publish([message(KEY, 101, author="gone", text="came again")])
        running.drain()
        running.publish([message(KEY, 4, author="2", channel=LOUNGE, text="the end")])
        rest = ""
        while "the end" not in rest and tap.poll() is None:
            rest += tap.stdout.readline()
    assert moves[0]["took"]["value"]["id"] == "3"
    assert "Attention" in [one["type"] for one in moves[-1]["emitted"]]
    (block,) = (row["value"] for row in moves[-1]["wrote"] if row["table"] == "chat.history")
    assert block["lines"][-1]["text"] == "message 3"
    assert '"stage":"apply_rules"' in rest
    assert "the end" in rest
    assert [words for words in ("said before", "came again", "other key") if words in rest] == []

    assert "has ended" in running.run("tap", "chat/*", "-k", KEY, "--for", 1).stderr
    if not running.settings.deployed:  # the first was killed
        until(lambda: not any(running.settings.home.glob("tap-*")))


def test_it_says_what_is_wrong(system):
    system.run("tap", "chat/classify", "-k", "a").refused("no such stage")
    system.run("tap", "chat/*").refused("-k KEY")
    system.run("tap", "chat/*", "chat.events", "-k", "a").refused("one processor")
    system.run("tap", "chat/*", "-k", "a").refused("Is it running?")
