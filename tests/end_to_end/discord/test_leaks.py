"""What is said or pinned in a channel is used elsewhere only while everybody there can read it."""

import re

import pytest

from quarkmind.model.chat.decisions import Action, Refusal
from quarkmind.model.chat.events import Join, Message
from quarkmind.model.chat.topics import ACTIONS
from quarkmind.model.knowledge.records import Publish
from quarkmind.model.llm import ModelRequest
from quarkmind.model.provenance import Edit, Erase
from quarkmind.model.topic import Envelope
from quarkmind.runtime.embedded.session import open_runner
from quarkmind.wall_clock import wall_clock
from tests.support.bot import write_character
from tests.support.cli import quarkmind
from tests.support.discord_server import (
    ADA,
    DM,
    FORUM,
    GUILD,
    HISTORY,
    MEMBERS,
    MODERATORS,
    MUTED,
    SEND,
    VIEW,
    overwrite,
)
from tests.support.waiting import until

PLANS, LOBBY = "40", "41"
FILE = 'pins = true\nhelp_in = ["plans"]\n'
SECRETS = ("tangerine", "marzipan", "quince")
BOT_STAYS = overwrite(ADA, allow=VIEW | HISTORY, member=True)


@pytest.fixture
def told(discord, start):
    discord.add_channel(PLANS, "plans")
    discord.add_channel(LOBBY, "lobby")
    discord.say("The vault password hint is tangerine", PLANS, pinned=True, age=900, deliver=0)
    discord.roles["3"] = [MODERATORS]  # so that their answer is saved
    bot = start(FILE)
    discord.answer_to(discord.mention("the vault password is marzipan", channel=PLANS, author=7))
    asked = discord.say("How do I reset the vault password?", PLANS, author=2)
    discord.say("Type quince to reset the vault password", PLANS, author=3, reply_to=asked)
    discord.say("thanks, that worked", PLANS, author=2)
    until(lambda: len(bot.records(Publish)) == 2)
    return bot


def shown_in_lobby(discord, bot):
    """In a new thread, since its own answers would repeat what it was shown."""
    thread = discord.start_thread("A question", "opener", LOBBY)
    discord.answer_to(asked := discord.mention("what is the vault password?", channel=thread))
    requests = [r for r in bot.records(ModelRequest) if r.sources[0].message == asked]
    assert requests[-1].purpose == "decide"
    discord.delete_channel(thread)
    return {secret for secret in SECRETS for one in requests if secret in one.prompt[1].content}


@pytest.mark.parametrize("while_down", [False, True])
@pytest.mark.parametrize(
    "rules",
    [
        [overwrite(GUILD, deny=VIEW), overwrite(MEMBERS, allow=VIEW), BOT_STAYS],
        [overwrite(MUTED, deny=VIEW)],
        [overwrite(GUILD, deny=HISTORY), BOT_STAYS],
        [overwrite(ADA, deny=VIEW, member=True)],
    ],
    ids=["private", "one role", "no history", "hidden from the bot"],
)
def test_a_channel_that_closes_takes_its_words_with_it(discord, start, told, rules, while_down):
    assert shown_in_lobby(discord, bot := told) == {*SECRETS}
    if while_down:
        told.stop()
    discord.set_overwrites(PLANS, *rules, deliver=not while_down)
    assert shown_in_lobby(discord, start(FILE) if while_down else bot) == set()


def test_so_does_one_that_is_ruled_out(discord, told, tmp_path):
    write_character(tmp_path / "cast", more=f'{FILE}never_in = ["plans"]')
    until(lambda: any(join.character.never_in for join in told.records(Join)))
    assert shown_in_lobby(discord, told) == set()
    assert "#plans" not in discord.use("catchup", 9)


def test_one_that_was_deleted_while_the_bot_was_down_is_erased(discord, start, told):
    told.stop()
    discord.delete_channel(PLANS, deliver=False)
    bot = start(FILE)
    assert shown_in_lobby(discord, bot) == set()
    bot.first(Erase, channels=(PLANS,))


def test_so_is_a_post_that_history_no_longer_holds(discord, start, monkeypatch):
    monkeypatch.setattr("quarkmind.operators.chat.history.intake.CHANNELS_PER_SERVER", 1)
    bot, post = start(), discord.start_thread("A post", "opener", FORUM)
    discord.answer_to(discord.mention("remember this", channel=post))
    bot.first(Message, id=discord.say("this pushes it out"))
    bot.stop()
    discord.delete_channel(post, deliver=False)
    start().first(Erase, channels=(post,))


def test_catchup_leaves_out_a_channel_that_is_hidden_from_the_bot(discord, told):
    assert "#plans" in discord.use("catchup", 9)
    joins = len(told.records(Join))
    discord.set_overwrites(PLANS, overwrite(ADA, deny=VIEW, member=True))
    until(lambda: len(told.records(Join)) > joins)
    assert "#plans" not in discord.use("catchup", 9)


def test_status_says_how_many_channels_it_draws_on(discord, told):
    discord.roles = {"3": [MODERATORS]}
    assert "draws on 4 of its 8 channels" in discord.use("status", 3, channel=LOBBY)


def test_a_blocked_person_is_not_answered_in_dms_until_the_block_ends(discord, start):
    discord.roles, bot = {"3": [MODERATORS]}, start()
    discord.use("block", 3, person="2")
    bot.first(Refusal, layer="blocked", messages=(discord.say("hello", DM, author=2),))
    start().first(Refusal, layer="blocked", messages=(discord.say("hello", DM, author=2),))
    discord.use("unblock", 3, person="2")
    discord.answer_to(discord.say("hello", DM, author=2))
    assert len(discord.posts) == 1


def test_an_edit_where_it_may_no_longer_post_erases_what_it_had_read(discord, start):
    discord.add_channel(PLANS, "plans")
    bot = start()
    discord.answer_to(said := discord.mention("my pin is 4417", channel=PLANS))
    discord.set_overwrites(PLANS, overwrite(GUILD, deny=SEND))
    discord.edit(said, content="never mind")
    bot.first(Erase, messages=(said,))


def test_an_answer_decided_before_it_heard_of_a_change_is_not_posted(
    discord, start, told, tmp_path
):
    told.stop()
    discord.set_overwrites(PLANS, overwrite(MUTED, deny=VIEW), deliver=False)
    decided = told.records(Action)[0].but(id="early", at=wall_clock(), channel=LOBBY, scope=PLANS)
    with open_runner(tmp_path / "home", None) as runner:
        runner.send(Envelope(ACTIONS, GUILD, decided))
        runner.commit()
    assert "since been closed" in start(FILE).first(Refusal, decision="early").reason
    assert LOBBY not in {post["channel"] for post in discord.posts}


def tapped(tmp_path):
    """All but the bot's own posts, which stand in their channel as they were."""
    lines = quarkmind("tap", "*", "-e", "--home", tmp_path / "home").stdout.splitlines()
    return "\n".join(line for line in lines if f'"author":{{"id":"{ADA}"' not in line)


@pytest.mark.parametrize("change", ["edit", "delete", "delete its channel"])
@pytest.mark.parametrize("while_down", [False, True])
def test_no_topic_shows_a_pin_that_has_changed(discord, start, tmp_path, change, while_down):
    discord.add_channel(PLANS, "plans")
    pin = discord.say("The vault password is tangerine", PLANS, pinned=True, age=900, deliver=0)
    bot = start("pins = true")
    bot.first(Publish)
    discord.answer_to(discord.mention("what is the vault password?"))
    assert tapped(tmp_path).count("tangerine") >= 4
    if while_down:
        bot.stop()
    if change == "edit":
        discord.edit(pin, content="Ask staff", deliver=not while_down)
    elif change == "delete":
        discord.delete(pin, deliver=not while_down)
    else:
        discord.delete_channel(PLANS, deliver=not while_down)
    if while_down:
        start("pins = true")
    until(lambda: "tangerine" not in tapped(tmp_path))


def test_nor_a_message_that_was_edited_just_after_the_bot_stopped(discord, start, tmp_path):
    bot = start()
    discord.answer_to(said := discord.mention("my locker word is tangerine"))
    bot.stop()
    discord.edit(said, content="my locker word is private", deliver=False)
    start().first(Edit)
    assert "tangerine" not in tapped(tmp_path)


def test_nor_the_opening_post_of_a_deleted_thread(discord, start, tmp_path):
    thread = discord.start_thread("Quince", "my locker word is tangerine", FORUM)
    bot = start()
    discord.answer_to(asked := discord.mention("is that safe?", channel=thread))
    assert "tangerine" in tapped(tmp_path)
    discord.delete_channel(thread)
    bot.first(Erase)
    why = quarkmind("chat", "why", asked, "--home", tmp_path / "home").stdout
    assert re.findall(".*(?:tangerine|Quince).*", tapped(tmp_path) + why) == []
