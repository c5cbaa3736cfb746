"""Posts, reactions and commands, through the real discord.py client."""

import asyncio
import re

import pytest
from prometheus_client import REGISTRY

from quarkmind.model.chat.decisions import Action, Refusal
from quarkmind.model.chat.events import Join, Message, Undelivered
from quarkmind.model.chat.topics import ACTIONS
from quarkmind.model.provenance import Edit
from quarkmind.model.topic import Envelope
from quarkmind.services.backend.embedded import EmbeddedBackend
from quarkmind.services.gateway.role import Gateway
from quarkmind.wall_clock import wall_clock
from tests.support.discord_server import (
    ADA,
    ADULTS,
    DM,
    GENERAL,
    GUILD,
    HISTORY,
    MODERATOR,
    MODERATORS,
    NO_HISTORY,
    PARTY,
    STAFF,
    THREAD,
    overwrite,
)
from tests.support.waiting import until


@pytest.fixture
def act(monkeypatch):
    """Publishes an action to the running bot, as the chat processor would."""
    running = {}

    def gateway(backend, *rest):
        running.update(backend=backend, loop=asyncio.get_running_loop())
        return Gateway(backend, *rest)

    def publish(kind, text, target, channel=GENERAL):
        what = {"id": text, "kind": kind, "text": text, "target": target, "channel": channel}
        action = Action(
            at=wall_clock(), character="Ada", need=None, stock=False, mode="live", **what
        )
        sending = running["backend"].publish([Envelope(ACTIONS, GUILD, action)])
        asyncio.run_coroutine_threadsafe(sending, running["loop"]).result(30)
        return action.id

    monkeypatch.setattr("quarkmind.services.gateway.up.Gateway", gateway)
    return publish


def test_without_read_message_history_it_answers_plainly(discord, start, act):
    bot = start()
    asked = discord.mention(channel=NO_HISTORY)
    (post,) = until(lambda: list(discord.posts))
    assert ("message_reference" in post, len(discord.attempts)) == (False, 1)

    # A change of permissions that it has not heard of yet.
    discord.channels[GENERAL]["permission_overwrites"] = [overwrite(GUILD, deny=HISTORY)]
    discord.mention(author=2)
    until(lambda: len(discord.posts) == 2)
    assert bot.records(Undelivered) == []

    act("react", "👍", asked, NO_HISTORY)
    assert until(lambda: discord.posts[2:])[0]["content"] == "👍"


def test_status_names_a_post_that_discord_refused_until_one_goes_through(discord, start):
    def status():
        return discord.command("status", permissions=MODERATOR)["content"]

    bot, discord.failures = start(), [(403, 50013)]
    discord.mention(channel=THREAD)
    bot.first(Undelivered)
    assert status().startswith("Ada is live.\nModel: ")
    assert re.search(r"FAILED at \d\d:\d\d UTC: Discord refused it \(403", status())
    discord.answer_to(discord.mention())
    until(lambda: "FAILED" not in status())


def test_custom_emoji_work_in_reactions_and_posts(discord, start, act):
    bot = start()
    said = discord.say("we shipped")
    for text in (":party:", f"<:party:{PARTY}>", "<:Party:123>"):
        act("react", text, said)
    assert "no such emoji" in bot.first(Undelivered, decision=act("react", ":no:", said)).reason
    assert [emoji.lstrip(":") for _, emoji in discord.reactions] == [f"party:{PARTY}"] * 3

    act("reply", ":party: at 10:30:00, `:party:` :other:", said)
    assert discord.answer_to(said)["content"] == f"<:party:{PARTY}> at 10:30:00, `:party:` :other:"


def test_a_pause_covers_dms_with_that_servers_members_across_a_restart(discord, start):
    bot = start()
    discord.command("pause", permissions=MODERATOR)
    bot.first(Refusal, layer="paused", messages=(discord.say("hello?", DM),))
    bot = start()
    bot.first(Refusal, layer="paused", messages=(discord.say("still?", DM),))
    discord.outsiders = {"9"}
    discord.answer_to(discord.say("I am in no paused server", DM, author=9))
    discord.command("resume", permissions=MODERATOR)
    discord.answer_to(discord.say("and now?", DM))
    assert len(discord.posts) == 2


def test_an_answer_that_only_its_caller_sees_is_not_heard_as_a_post(discord, start):
    bot = start()
    discord.command("memory", options=[{"name": "show", "type": 1}])
    bot.first(Message, id=discord.say("later"))
    assert [m.text for m in bot.records(Message) if m.author.id == ADA] == []


def test_catchup_tells_only_its_caller_of_only_what_they_can_read(discord, start):
    discord.roles, discord.channels[THREAD]["type"] = {"3": [MODERATORS]}, 12  # a private thread
    bot = start()
    assert "nothing that you missed" in discord.command("catchup", 2)["content"]
    places = {
        GENERAL: "apples",
        STAFF: "pears",
        ADULTS: "plums",
        THREAD: "figs",
        NO_HISTORY: "kiwi",
    }
    for channel, fruit in places.items():
        bot.first(Message, id=discord.say(f"We decided to buy {fruit} on 3 May", channel))

    def told(user, channel=GENERAL):
        answer = discord.command("catchup", user, channel=channel)
        assert answer["flags"] & 64  # seen by them alone
        return {fruit for fruit in places.values() if fruit in answer["content"]}

    assert told(2) == {"apples"}
    assert told(3) == {"apples", "pears"}
    assert told(2, ADULTS) == {"apples", "plums"}
    assert told(2, THREAD) == {"apples", "figs"}
    assert discord.posts == []


def test_it_answers_from_its_files_and_follows_their_edits(discord, start, tmp_path):
    (tmp_path / "cast").mkdir()
    page = tmp_path / "cast" / "faq.md"

    def answer_after(fix):
        before = len(bot.envelopes)
        page.write_text(f"# Errors\n## Error 7\nError 7 means the save folder is read-only. {fix}")
        until(lambda: any(fix.encode() in e.value.to_json() for e in bot.envelopes[before:]))
        return discord.answer_to(discord.mention("what does error 7 mean?"))["content"]

    page.write_text("# Errors")
    bot = start('knowledge = ["faq.md"]')
    assert "Run fixperms." in answer_after("Run fixperms.")
    assert "Update to 2.2." in answer_after("Update to 2.2.")


def test_posts_and_refusals_are_counted_and_a_403_is_logged(discord, start, caplog):
    def counts():
        return [
            REGISTRY.get_sample_value("quarkmind_posts_total", {"outcome": "posted"}),
            REGISTRY.get_sample_value("quarkmind_posts_total", {"outcome": "refused"}),
            REGISTRY.get_sample_value("quarkmind_discord_refusals_total", {"status": "403"}),
            REGISTRY.get_sample_value("quarkmind_mention_to_post_seconds_count"),
        ]

    bot = start()
    before = counts()
    discord.answer_to(discord.mention())
    discord.failures = [(403, 50013)]
    discord.mention(author=2)
    bot.first(Refusal, layer="discord")
    assert counts() == [count + 1 for count in before]
    assert [r.status for r in caplog.records if r.message == "could not post"] == [403]


def test_it_joins_again_when_its_membership_has_vanished(discord, start, monkeypatch):
    monkeypatch.setattr("quarkmind.services.gateway.presence._JOIN_TAKES", 0)
    bot = start()
    bot.first(Join, server=GUILD)
    discord.answer_to(discord.mention())
    assert len([join for join in bot.records(Join) if join.server == GUILD]) == 1

    read = EmbeddedBackend.stored_row

    async def without_members(backend, table, key, name):
        return None if table == "chat.members" else await read(backend, table, key, name)

    monkeypatch.setattr(EmbeddedBackend, "stored_row", without_members)
    discord.answer_to(discord.mention(author=2))
    assert len([join for join in bot.records(Join) if join.server == GUILD]) == 2


def test_a_reminder_pings_only_its_asker_who_can_list_and_cancel_others(discord, start):
    start("allow_pings = true")
    discord.answer_to(discord.mention("remind me in 2 hours to stretch", author=7))
    assert "stretch" in discord.use("reminders list", 7)
    assert "stretch" not in discord.use("reminders list", 8)
    discord.use("reminders cancel", 7, number="all")
    until(lambda: "stretch" not in discord.use("reminders list", 7))

    discord.mention("remind me in 2 seconds to tell <@8>", author=7)
    (post,) = until(lambda: [p for p in list(discord.posts) if p["content"].startswith("<@7> ")])
    assert post["allowed_mentions"] == {"users": [7], "parse": []}


def test_an_edit_says_which_images_are_left(discord, start):
    bot = start()
    said = discord.say("look", attachments=[discord.attachment("a.png", b"", "image/png")])
    bot.first(Message, id=said)
    discord.edit(said, attachments=[])
    assert bot.first(Edit, id=said).images == ()
