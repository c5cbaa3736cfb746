import logging

import pytest
from discord.gateway import DiscordWebSocket
from discord.http import Route

from quarkmind.model.record import DeadLetter
from tests.support.bot import BotInThread, RunningBot, bot_variables, write_character
from tests.support.discord_server import discord_server
from tests.support.waiting import until


@pytest.fixture
def discord():
    with discord_server() as server:
        yield server


@pytest.fixture
def up(discord, tmp_path):
    """Starts `quarkmind up` on one home, and waits until it has connected."""
    started = []

    def start(*flags, more="", connections=1):
        write_character(tmp_path / "cast", more=more)
        where = ["--character", tmp_path / "cast", "--home", tmp_path / "home"]
        started.append(RunningBot(discord, "up", "--json", *where, *flags))
        return started[-1].logged('"connected"', connections)

    yield start
    for bot in started:
        bot.stop()
        assert "Traceback" not in "".join(bot.log)
        assert "token-of" not in f"{bot.log}{bot.records}"
        assert bot.values("dead.letters") == []


@pytest.fixture
def start(discord, tmp_path, monkeypatch, caplog):
    """As `up`, in this process. A new start stops the last one."""
    for name, value in bot_variables(discord).items():
        monkeypatch.setenv(name, value)
    # The source points the library at the loopback server, which is undone afterwards.
    monkeypatch.setattr(Route, "BASE", Route.BASE)
    monkeypatch.setattr(DiscordWebSocket, "DEFAULT_GATEWAY", DiscordWebSocket.DEFAULT_GATEWAY)
    monkeypatch.setattr("quarkmind.runtime.monitor.start_logging", lambda _: None)
    caplog.set_level(logging.INFO, "quarkmind")
    started = []

    def start_bot(more=""):
        for bot in started:
            bot.stop()
        write_character(tmp_path / "cast", more=more)
        before = caplog.messages.count("connected")
        started.append(BotInThread(tmp_path / "cast", tmp_path / "home"))
        until(lambda: started[-1].records(()) or caplog.messages.count("connected") > before)
        return started[-1]

    yield start_bot
    for bot in started:
        bot.stop()
        assert bot.records(DeadLetter) == []
    errors = [r for r in caplog.get_records("call") if r.levelno >= logging.ERROR]
    assert [(r.getMessage(), r.exc_info) for r in errors] == []
