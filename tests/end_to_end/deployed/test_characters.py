"""Several characters, memory and the console, on Kafka and Redis."""

import json

from quarkmind.runtime.topology import TOPICS
from tests.support.bot import bot_variables, write_character
from tests.support.console import console, get
from tests.support.discord_server import ADA, EVE, discord_server
from tests.support.exports import export, message
from tests.support.waiting import until


def test_two_characters_with_two_tokens_share_a_server(deploy, tmp_path):
    deployment = deploy(partitions=1)
    for name in ("Ada", "Eve"):
        write_character(tmp_path / "cast", name)
    with discord_server() as discord:
        deployment.worker().ready()
        cast = ["--character", tmp_path / "cast"]
        gateway = deployment.worker("discord", *cast, env=bot_variables(discord))
        until(lambda: gateway.log.count('"connected"') == 2)
        asked = {bot: discord.mention(bot=bot, deliver=2) for bot in (ADA, EVE)}
        until(lambda: len(discord.posts) >= 2)
        deployment.drain()
        gateway.stop()
    answers = [
        (post["bot"], str(post["message_reference"]["message_id"])) for post in discord.posts
    ]
    assert sorted(answers) == sorted(asked.items())
    (heard,) = deployment.values("chat.attention").values()
    assert sorted(a["character"] for a in heard if a["message"] == asked[ADA]) == ["Ada", "Eve"]


def test_a_character_remembers_grows_explains_and_forgets(deploy, tmp_path):
    deployment = deploy(partitions=2)
    said = "I love my marker7 and I thank my kind friends in this warm community"
    chat = export(tmp_path / "a.json", [message(n, n * 20, 71, said, [72]) for n in range(45, 51)])
    deployment.worker().ready()
    assert deployment.run("feed", chat, "--as", 72).status == 0
    deployment.drain()

    assert json.loads(deployment.run("character", "show", "--json").stdout)["signals"] == {"Fe": 1}
    assert deployment.run("memory", "search", "marker7", "--json").records[0]["memories"]
    assert "direct: a mention" in deployment.run("chat", "why", "50").stdout
    with console(**deployment.variables()) as address:
        assert "Disposition" in get(address + "characters")[1]
        assert "marker7" in get(address + "path?person=user71")[1]

        assert "Erased" in deployment.run("memory", "forget", "71", "--yes").stdout
        deployment.drain()
        assert b"marker7" not in b"".join(row.payload for row in deployment.ask(lambda b: b.dump()))
        # Kafka keeps the words until their records expire.
        holding = {one.topic for one in deployment.read(*TOPICS) if b"marker7" in one.payload}
        assert holding >= {"chat.events", "llm.requests"}
        taps = [f"tap?topic={topic}" for topic in holding]
        for page in ["path", "path?q=marker7", "path?message=50", "characters", *taps]:
            code, words = get(address + page)
            assert (code, "marker7" in words) == (200, False), page
