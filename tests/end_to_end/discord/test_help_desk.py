"""The help desk, through the real discord.py client."""

import pytest

from quarkmind.model.chat.decisions import Refusal
from quarkmind.model.chat.events import MarkedSolved, Message, Undelivered
from quarkmind.model.knowledge.records import Publish
from tests.support.discord_server import MODERATORS, SOLVED, STAFF, URGENT
from tests.support.knowledge import CACHE, PRINTER
from tests.support.site import site
from tests.support.waiting import until

MO, BO = 3, 7  # a moderator and a member
SAVE = "Save as answer"


@pytest.fixture
def desk(discord, start, docs):
    def begin(role="mods", wait=0, knowledge=docs):
        discord.roles = {str(MO): [MODERATORS]}
        bot = start(
            f"knowledge = ['{knowledge}']\nhelp_in = ['general', 'help']\n"
            f"help_after_seconds = {wait}\nhelp_role = '{role}'"
        )
        until(lambda: bot.records(Publish))
        return bot

    return begin


def test_it_pings_one_role_for_what_it_cannot_answer_and_for_a_thumbs_down(discord, desk):
    bot = desk()
    answer = discord.answer_to(asked := discord.say(CACHE))
    assert "roles" not in answer["allowed_mentions"]
    bot.first(Message, id=answer["id"])
    discord.react(answer["id"], "👎")
    assert until(lambda: discord.posts[1:])[0]["content"].startswith(f"<@&{MODERATORS}> My answer")
    assert "handed over: to the role mods" in discord.use_menu(asked, MO)

    ping = discord.answer_to(discord.say(f"@everyone {PRINTER}", author=BO))
    assert ping["content"].startswith(f"<@&{MODERATORS}> I have no answer")
    assert ping["allowed_mentions"] == {"parse": [], "roles": [int(MODERATORS)]}


@pytest.mark.parametrize(
    ("role", "cause"),
    [("Members", "may not ping"), ("Nobody", "no role"), ("@everyone", "no role")],
)
def test_a_ping_that_would_reach_nobody_or_everybody_is_not_posted(discord, desk, role, cause):
    bot = desk(role)
    discord.say(PRINTER)
    assert cause in bot.first(Undelivered, forbidden=True).reason
    assert discord.posts == []


def test_a_moderator_saves_an_old_answer_lists_it_and_deletes_it(discord, desk):
    asked = discord.say(PRINTER, age=86_400, deliver=0)
    tip = discord.say("Downgrade the firmware.", author=BO, age=86_000, reply_to=asked, deliver=0)
    private = discord.say("The vault code is 1234.", STAFF, deliver=0)
    desk()
    assert "Manage Messages" in discord.use_menu(tip, BO, SAVE)
    assert all(discord.use_menu(one, MO, SAVE).startswith("Saved.") for one in (tip, private))
    listed = until(lambda: "firmware" in (text := discord.use("answers list", MO)) and text)
    assert f"Answer {tip}" in listed
    assert f"A member asked: {PRINTER}" in listed
    assert f"approved by <@{MO}>" in listed

    again = "what is error 49 on a laser printer?"
    assert f"/10/{tip}>)" in discord.answer_to(discord.say(again, author=8))["content"]
    assert "1234" not in discord.answer_to(discord.mention("what is the vault code?"))["content"]
    assert "no longer cite" in discord.use("answers delete", MO, answer=tip)
    until(lambda: "firmware" not in discord.use("answers list", MO))
    assert "no such answer" in discord.use("answers delete", MO, answer=tip)


def test_words_of_someone_who_was_forgotten_cannot_be_saved(discord, desk):
    bot = desk()
    bot.first(Message, id=(tip := discord.say("Downgrade the firmware.", author=BO)))
    discord.use("memory forget", BO)
    assert "may not keep that" in discord.use_menu(tip, MO, SAVE)


def test_a_forum_post_is_solved_by_its_tag_even_as_it_is_closed(discord, desk):
    bot = desk(wait=600)
    post = discord.start_thread("It crashes", "why?")
    discord.dispatch("MESSAGE_CREATE", discord._over_gateway(discord.messages[post][0]))
    discord.tag(post, URGENT)
    bot.first(Message, id=discord.say("still there", post))
    assert bot.records(MarkedSolved) == []
    discord.tag(post, SOLVED, archived=True)
    bot.first(Refusal, reason="the question was solved")


def test_a_running_bot_answers_from_a_site(discord, desk):
    with site({"/docs/": "<h1>Cache</h1>To clear the thumbnail cache, press F9."}) as docs:
        desk(knowledge=f"{docs.url}/docs/")
        answer = discord.answer_to(discord.mention(CACHE))["content"]
    assert "press F9" in answer
    assert f"<{docs.url}/docs/#cache>" in answer
