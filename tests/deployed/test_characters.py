"""Several characters, memory and the console, on Kafka and Redis."""

import json
from urllib.request import urlopen

from tests.support.bot import bot_variables, write_character
from tests.support.console import console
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
        for page, shown in {
            "flow": "up to date",
            "characters": "Disposition",
            "tap": "direct",
        }.items():
            with urlopen(address + page) as response:
                assert shown in response.read().decode()

    assert "Erased" in deployment.run("memory", "forget", "71", "--yes").stdout
    deployment.drain()
    assert b"marker7" not in b"".join(row.payload for row in deployment.ask(lambda b: b.dump()))
