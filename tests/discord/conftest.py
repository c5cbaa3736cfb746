import pytest

from tests.support.bot import RunningBot, write_character
from tests.support.discord_server import discord_server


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
