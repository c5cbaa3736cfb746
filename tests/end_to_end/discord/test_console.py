"""The console beside a live bot."""

import re
import signal

from tests.support.bot import RunningBot, write_character
from tests.support.chat import answer
from tests.support.console import PAGES, await_status, await_words, console, get
from tests.support.discord_server import DM, GUILD, NEWS, STAFF
from tests.support.provider import provider


def test_it_follows_a_bot_from_its_start_to_its_death(discord, up, tmp_path):
    with console("--home", tmp_path / "home") as address:
        assert await_status(address, "") == (
            "Not running. No bot or other command is running on this home."
        )
        bot = up(more='never_in = ["staff"]\nallow_dms = false')
        assert await_status(address, "Working") == (
            "Working. Every processor is running. Ada is connected."
        )

        discord.say("nice weather", author=2)
        discord.answer_to(discord.mention("any news?"))
        await_words(address + "path?q=news", "any news? answered Ada: it wrote an answer")
        await_words(address + "path?person=user2", "nice weather silent Ada: it heard this")

        unnamed = discord.say("secret plans", STAFF, author=3)
        discord.mention("secret plans", channel=STAFF, author=3)
        discord.say("secret plans", DM, author=4)
        await_words(address + "path?person=user3", "#staff is listed in never_in in its file")
        await_words(address + "path?person=user4", "its file does not set allow_dms")
        assert f"· DM {DM} " in get(address + "path?person=user4")[1]
        link = f"https://discord.com/channels/{GUILD}/{STAFF}/{unnamed}"
        assert "rules out staff" in get(f"{address}path?q={link}")[1]
        assert "secret" not in str(bot.records)
        assert (len(discord.posts), discord.reactions) == (1, [])

        discord.failures.append((403, 50013))
        discord.mention("and now?", author=6)
        assert "Needs attention" in await_status(address, "Ada could not post in channel 10")
        await_words(address + "path?person=user6", "failed Ada: its answer was not posted")

        bot.process.send_signal(signal.SIGSTOP)
        try:
            frozen = await_status(address, "Not working. The bot Ada is not running")
        finally:
            bot.process.kill()
        assert "Every processor" not in frozen
        for page in PAGES:
            assert "Not working. The bot Ada is not running" in get(address + page)[1]


def test_it_shows_what_a_priced_model_cost_and_that_it_fails(discord, tmp_path):
    usage = {"prompt_tokens": 100_000, "completion_tokens": 10_000, "total_tokens": 110_000}
    choice = {"finish_reason": "stop", "message": {"role": "assistant", "content": answer()}}
    answers = [{"id": "1", "choices": [choice], "usage": usage}]
    home, cast = tmp_path / "home", write_character(tmp_path / "cast")
    with (
        provider(lambda _: answers.pop() if answers else (401, "no such key")) as model,
        console("--home", home) as address,
    ):
        flags = ["--character", cast, "--model", "openai/gpt-4o", "--api-base", model.url]
        bot = RunningBot(discord, "up", "--json", "--home", home, *flags, OPENAI_API_KEY="none")
        try:
            bot.logged('"connected"')
            discord.answer_to(discord.mention())
            # At $2.50 and $10 a million tokens.
            await_words(address + "characters", "dollars 0.35 of 2.00 tokens 110,000")
            discord.mention(author=2)
            assert "Needs attention" in await_status(address, "The last model call for Ada failed")
        finally:
            bot.stop()
        await_status(address, "Not working. The bot Ada was stopped")


def test_it_names_the_missing_permission_and_claims_no_post_that_is_not_made(discord, up, tmp_path):
    with console("--home", tmp_path / "home") as address:
        up(more='never_in = ["staff"]')
        asked = discord.mention("anyone?", channel=NEWS, author=3)
        cause = "failed Ada: it cannot post there: answering a mention there takes Send Messages"
        await_words(address + "path?person=user3", cause)
        unnamed = discord.say("just talk", NEWS, author=4)
        link = f"{address}path?q=https://discord.com/channels/{GUILD}/{NEWS}/"
        await_words(link + str(asked), cause)
        assert re.search("in #news · .* · Test ", get(link + str(asked))[1])
        assert "Check that it has Send Messages" in (page := get(link + str(unnamed))[1])
        assert "staff" not in page

        discord.failures += [(503, 0)] * 3
        discord.mention("and now?", author=6)
        await_words(
            address + "path?person=user6", "waiting Ada: it wrote an answer, which the gateway"
        )
        assert discord.posts == []
        await_words(address + "path?person=user6", "answered Ada: it wrote an answer")
        assert len(discord.posts) == 1

        discord.answer_to(reminder := discord.mention("remind me in 4 seconds to nod", author=7))
        discord.failures.append((403, 50013))
        await_words(f"{address}path?message={reminder}", "not posted discord:")
