"""The gateway as a worker, with the real discord.py client against a loopback Discord."""

from tests.support.bot import bot_variables, write_character
from tests.support.cli import quarkmind
from tests.support.discord_server import discord_server
from tests.support.waiting import until


def test_a_mention_is_answered_by_way_of_kafka(deploy, tmp_path):
    deployment, ada = deploy(partitions=1), write_character(tmp_path / "cast")
    with discord_server() as discord:
        deployment.worker()
        gateway = deployment.worker("discord", "--character", ada, env=bot_variables(discord))
        until(lambda: '"connected"' in gateway.log)
        asked = discord.mention()
        (post,) = until(lambda: list(discord.posts))
        assert str(post["message_reference"]["message_id"]) == asked
        gateway.ready().stop()


def test_doctor_tries_the_token(tmp_path):
    words = ["doctor", "--character", write_character(tmp_path / "cast"), "--home", tmp_path]
    with discord_server() as discord:
        good = quarkmind(*words, **bot_variables(discord))
        bad = quarkmind(*words, **bot_variables(discord) | {"TOKEN_ADA": "a-wrong-token"})
    assert (good.status, "logs in as" in good.stdout) == (0, True)
    assert (bad.status, "TOKEN_ADA" in bad.stdout) == (1, True)
