"""The gateway as a worker, with the real discord.py client against a loopback Discord."""

from tests.support.bot import bot_variables, write_character
from tests.support.cli import quarkmind
from tests.support.discord_server import MODERATORS, discord_server
from tests.support.waiting import until


def test_mentions_and_moderators_commands_go_by_way_of_kafka(deploy, tmp_path):
    deployment, ada = deploy(partitions=1), write_character(tmp_path / "cast")
    with discord_server() as discord:
        deployment.worker()
        gateway = deployment.worker("discord", "--character", ada, env=bot_variables(discord))
        until(lambda: '"connected"' in gateway.log)
        asked = discord.mention()
        (post,) = until(lambda: list(discord.posts))
        assert str(post["message_reference"]["message_id"]) == asked

        discord.roles = {"3": [MODERATORS]}
        discord.use("teach", 3, fact="The meetup is on Friday.")
        discord.use("mute server", 3, duration="5s")
        ignored = discord.mention(author=2)
        until(lambda: "muted it in the whole server" in discord.use_menu(ignored, 3))
        until(lambda: "Muted" not in discord.use("status", 3))
        discord.answer_to(discord.mention(author=2))
        assert "Friday" in discord.use("memories taught", 3)
        assert "/mute server 5s" in discord.use("log", 3)
        assert len(discord.posts) == 2
        gateway.ready().stop()


def test_doctor_tries_the_token(tmp_path):
    words = ["doctor", "--character", write_character(tmp_path / "cast"), "--home", tmp_path]
    with discord_server() as discord:
        good = quarkmind(*words, **bot_variables(discord))
        bad = quarkmind(*words, **bot_variables(discord) | {"TOKEN_ADA": "a-wrong-token"})
    assert (good.status, "logs in as" in good.stdout) == (0, True)
    assert (bad.status, "TOKEN_ADA" in bad.stdout) == (1, True)
