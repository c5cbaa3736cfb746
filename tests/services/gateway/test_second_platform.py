"""A platform that is one source, one sink and one registration gets all that the gateway does."""

import json
import subprocess
import sys

import pytest

from quarkmind.model.chat.decisions import Refusal
from quarkmind.model.chat.events import Message
from quarkmind.model.errors import InputError
from quarkmind.services.gateway.platforms import PLATFORMS
from quarkmind.services.gateway.roster import open_roster
from tests.support.bot import BotInThread, write_character
from tests.support.cli import environment, quarkmind
from tests.support.folder_platform import FOLDER, append
from tests.support.waiting import until

pytestmark = pytest.mark.slow


@pytest.fixture
def cast(tmp_path, monkeypatch):
    monkeypatch.setitem(PLATFORMS, "folder", FOLDER)
    monkeypatch.setenv("TOKEN_ADA", str(tmp_path))
    monkeypatch.setattr("quarkmind.runtime.monitor.start_logging", lambda _: None)
    for name in ("said.jsonl", "posted.jsonl"):
        (tmp_path / name).touch()
    return write_character(tmp_path / "cast", more='platform = "folder"').parent


def test_it_answers_obeys_commands_and_resumes_after_a_restart(cast, tmp_path):
    def posted():
        return list(map(json.loads, (tmp_path / "posted.jsonl").read_text().split("\n")[:-1]))

    def say(user, text):
        append(tmp_path / "said.jsonl", user=user, text=text)

    def answer(user, text):
        before = len(posted())
        say(user, text)
        return until(lambda: posted()[before:])[0]

    bot = BotInThread(cast, tmp_path / "home")
    try:
        assert answer("bo", "@bot I keep a quokka")["to"] == "0"
        assert "permission" in answer("bo", "/pause")["text"]
        assert "quokka" in answer("bo", "/memory show")["text"]
        answer("owner", "/pause")
        say("bo", "@bot still there?")
        bot.first(Refusal, layer="paused")
        assert "Ada is paused" in answer("owner", "/status")["text"]
        answer("owner", "/resume")
        answer("bo", "/memory optout")
        bot.stop()

        say("bo", "@bot you cannot hear this")
        say("cy", "@bot said while it was down")
        bot = BotInThread(cast, tmp_path / "home")
        until(lambda: posted()[-1].get("to") == "9")
    finally:
        bot.stop()
    assert [message.author.id for message in bot.records(Message)] == ["cy"]
    assert [post["to"] for post in posted() if "to" in post] == ["0", "9"]


def test_doctor_tries_its_login(cast, tmp_path):
    words = ["doctor", "--json", "--character", cast, "--home", tmp_path / "home"]
    found = quarkmind(*words, QUARKMIND_PLUGIN="tests.support.folder_platform").records[-1]
    assert (found["check"], found["detail"]) == ("Folder", "Ada logs in as folder:bot")


def test_a_workers_role_takes_only_its_platforms_characters(cast):
    write_character(cast, "Eve")  # on Discord, with no token set
    assert list(open_roster([cast], ["folder"]).cast) == ["Ada"]
    with pytest.raises(InputError, match="none has the platform discord"):
        open_roster([cast / "ada.toml"], ["discord"])
    with pytest.raises(InputError, match="there is no irc; choose from discord, folder"):
        open_roster([write_character(cast, more='platform = "irc"')])


def test_the_gateway_does_not_load_discords_library():
    modules = "quarkmind.services.gateway.up, quarkmind.services.gateway.worker_role"
    code = f"import sys, {modules}; sys.exit('discord' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], env=environment()).returncode == 0
