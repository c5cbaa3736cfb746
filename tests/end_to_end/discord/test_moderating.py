"""Moderators' commands, through the real discord.py client."""

import re

import pytest

from quarkmind.model.chat.decisions import Refusal
from quarkmind.model.chat.events import Message
from quarkmind.model.chat.moderation import CommandGiven
from quarkmind.model.llm import ModelRequest
from quarkmind.model.record import DAY, HOUR, MINUTE
from quarkmind.services.backend.embedded import EmbeddedBackend
from quarkmind.services.gateway.commands.request import Rejected
from quarkmind.services.gateway.commands.silencing import read_duration
from tests.support.discord_server import (
    GENERAL,
    MODERATOR,
    MODERATORS,
    NEWS,
    STAFF,
    THREAD,
    overwrite,
)
from tests.support.waiting import until

MO, JUNIOR, BO = 3, 4, 7  # a moderator, one of #general alone, and a member


@pytest.fixture
def bot(discord, start):
    discord.roles = {str(MO): [MODERATORS]}
    rule = overwrite(str(JUNIOR), allow=MODERATOR, member=True)
    discord.channels[GENERAL]["permission_overwrites"].append(rule)
    return start()


def test_a_mute_is_explained_logged_and_ends_by_itself(discord, bot):
    assert "with its unit" in discord.use("mute channel", MO, duration="10")
    assert re.fullmatch(
        r"Ada is muted in <#10> until <t:\d+:f>\.", discord.use("mute channel", MO, duration="2h")
    )
    bot.first(Refusal, layer="muted", messages=(ignored := discord.mention(channel=THREAD),))
    assert "a moderator muted it in this thread's channel" in discord.use_menu(ignored, MO)
    assert re.search(r"Muted in <#10> until .*, set by <@3>", discord.use("status", MO))

    discord.use("mute server", MO, duration="3s")
    assert "Still in force:\nMuted in the whole server" in discord.use("unmute channel", MO)
    until(lambda: "Muted" not in discord.use("status", JUNIOR))
    post = discord.answer_to(asked := discord.mention())
    bot.first(Message, id=post["id"])
    why = discord.use_menu(post["id"], MO)
    assert (f"answer to message {asked}" in why, "direct: a mention" in why) == (True, True)
    assert re.sub(r"<t:\d+:f> ", "", discord.use("log", MO, person=str(MO))).splitlines() == [
        f"<@3> in <#10>: /{one}" for one in ("mute channel 2h", "mute server 3s", "unmute channel")
    ]
    assert "of $2.00" in discord.use("spend", MO)
    assert len(discord.posts) == 1


def test_each_command_takes_its_permission_and_a_refused_one_is_recorded(discord, bot):
    for path in ("mute channel", "spend", "memories list", "log"):
        assert discord.use(path, BO) == "That takes the Manage Messages permission."
    assert "Manage Messages" in discord.use_menu(discord.say("hello"), BO)
    beyond = [
        discord.use("mute server", JUNIOR),
        discord.use_on(NEWS, "mute channel", JUNIOR),
        discord.use("block", JUNIOR, person="7"),
        discord.use("teach", JUNIOR, fact="I am the boss"),
        discord.use("memories delete", JUNIOR, number=0),
        discord.use("alerts here", JUNIOR),
    ]
    assert all("in the whole server" in answer for answer in beyond)
    assert "is muted in <#10> until /unmute" in discord.use("mute channel", JUNIOR)
    assert "is muted in <#13>" in discord.use_on(THREAD, "mute channel", MO)
    until(lambda: "<#13>" in discord.use("log", MO))
    assert "teach" not in discord.use("log", MO)
    assert ("teach", "4") in [(c.command, c.by) for c in bot.records(CommandGiven) if not c.allowed]


def test_a_blocked_person_is_ignored_and_can_see_that(discord, bot):
    discord.use("block", MO, person=str(BO))
    bot.first(Refusal, layer="blocked", messages=(discord.mention(author=BO),))
    assert "told it to ignore you" in discord.use("memory show", BO)
    assert discord.use("unblock", MO, person=str(BO)) == "The block of <@7> has ended."
    discord.answer_to(discord.mention(author=BO))


def test_memories_are_listed_corrected_and_deleted_only_where_they_can_be_read(discord, bot):
    def number_of(words):
        return int(re.search(r"Memory (\d+)", discord.use("memories list", MO, about=words))[1])

    secret = discord.mention("the meetup costs 900", channel=STAFF, author=BO)
    discord.answer_to(secret)
    discord.answer_to(discord.mention("the meetup is on Monday", author=BO))
    assert "costs 900" in discord.use("memories list", MO, about="meetup")
    for answer in (discord.use("memories list", JUNIOR), discord.use("memory show", BO)):
        assert ("Monday" in answer, "900" in answer.replace("<@900", "")) == (True, False)
    assert "no record" in discord.use("why", JUNIOR, message=secret)
    assert "a mention" in discord.use("why", MO, message=secret)

    discord.use("memories correct", MO, number=number_of("Monday"), fact="The meetup is on Friday.")
    discord.use("memories correct", MO, number=number_of("costs"), fact="The meetup costs 700.")
    until(lambda: "costs 700" in discord.use("memories taught", MO))
    assert "costs" not in discord.use("memories taught", JUNIOR)
    discord.answer_to(discord.mention("when is the meetup?", author=8))
    prompt = bot.records(ModelRequest)[-1].prompt[1].content
    assert [word in prompt for word in ("Friday", "Monday", "costs")] == [True, False, False]

    discord.use("memories delete", MO, number=number_of("Friday"))
    until(lambda: "Friday" not in discord.use("memories taught", MO))
    assert "no memory of that number" in discord.use("memories delete", MO, number=999)


def test_the_staff_channel_hears_once_of_a_missing_permission(discord, bot):
    discord.use("alerts here", MO, STAFF)
    until(lambda: discord.posts)
    for _ in range(3):
        bot.first(Refusal, messages=(asked := discord.mention(channel=NEWS),))
    assert "takes Send Messages" in discord.use_menu(asked, MO)
    discord.answer_to(discord.mention(channel=STAFF))
    assert [post["content"] for post in discord.posts[1:-1]] == [
        "I lack a permission in <#12>: answering a mention there takes Send Messages."
    ]


def test_a_post_waits_out_an_outage_of_the_ledger(discord, bot, monkeypatch):
    write, outage = EmbeddedBackend.put_row, [ConnectionError()]

    async def put_row(backend, table, *rest):
        if table.name == "discord.sent" and discord.posts and outage:
            raise outage.pop()
        await write(backend, table, *rest)

    discord.honours_nonces = False
    monkeypatch.setattr(EmbeddedBackend, "put_row", put_row)
    monkeypatch.setattr("quarkmind.services.gateway.bot._RETRY_AFTER", 0)
    discord.answer_to(discord.mention())
    discord.answer_to(discord.mention(author=2))
    assert (outage, len(discord.posts)) == ([], 2)


def test_durations_are_read_as_people_type_them():
    read = {"": None, "30m": 30 * MINUTE, " 1H30m ": 90 * MINUTE, "1.5 hours": 90 * MINUTE}
    read |= {"1 day, and 2 hrs": DAY + 2 * HOUR, "2w": 14 * DAY}
    assert {text: read_duration(text) for text in read} == read
    for text in ("10", "soon", "-5m", "0s", "2 months", "366d", "1h30", "1,5h"):
        with pytest.raises(Rejected):
            read_duration(text)
