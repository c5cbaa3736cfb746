"""What happened while the bot was away, and what Discord does not spell out."""

from quarkmind.model.chat.events import Join, Leave, Message
from quarkmind.model.provenance import Edit, Erase
from tests.support.discord_server import (
    DM,
    ELSEWHERE,
    GENERAL,
    GUILD,
    HISTORY,
    MEMBERS,
    OTHER_GUILD,
    STAFF,
    THREAD,
    overwrite,
)


def erased(bot):
    return {message for erase in bot.records(Erase) for message in erase.messages}


def test_a_mention_during_a_restart_is_answered_by_its_authors_roles(discord, start):
    discord.roles, discord.nicknames = {"2": [MEMBERS]}, {"2": "Bo"}
    start('roles = ["Members"]').stop()
    stranger = discord.mention(author=3, channel=THREAD, deliver=0)
    member = discord.mention(author=2, deliver=0)
    bot = start('roles = ["Members"]')
    discord.answer_to(member)
    assert bot.first(Message, id=member).author.name == "Bo"
    assert "Members" not in bot.first(Message, id=stranger).author.roles
    assert len(discord.posts) == 1


def test_a_server_that_comes_late_is_backfilled_even_after_another_restart(
    discord, start, monkeypatch
):
    monkeypatch.setattr("quarkmind.streams.sources.discord.listener._UNNOTICED", 200)  # ms
    start().stop()
    discord.unavailable = {OTHER_GUILD}
    missed = discord.mention(channel=ELSEWHERE, deliver=0)
    with_it_away = start()
    with_it_away.first(Message, id=discord.say("the other server works"))
    with_it_away.stop()

    start()
    assert discord.posts == []
    discord.set_available(OTHER_GUILD, True)
    discord.answer_to(missed)

    discord.set_available(OTHER_GUILD, False)  # an outage of one server
    during = discord.mention(channel=ELSEWHERE, author=2)
    discord.set_available(OTHER_GUILD, True)
    discord.answer_to(during)


def test_edits_and_deletions_in_a_gap_are_found_and_nothing_else_is_erased(discord, start):
    bot = start()
    archived, doomed = (discord.start_thread(title, "opener") for title in ("Old", "Doomed"))

    def old(channel):  # so that it is not fetched again as a new message
        return bot.first(Message, id=discord.say("as it was", channel, age=600)).id

    kept, changed, deleted = old(GENERAL), old(GENERAL), old(GENERAL)
    in_dm, in_archive, _, unreadable = old(DM), old(archived), old(doomed), old(STAFF)
    bot.stop()
    discord.edit(changed, content="as it is", deliver=False)
    for message in (deleted, in_dm, in_archive):
        discord.delete(message, deliver=False)
    discord.channels[archived]["thread_metadata"]["archived"] = True
    discord.delete_channel(doomed, deliver=False)
    discord.channels[STAFF]["permission_overwrites"][0] = overwrite(GUILD, deny=HISTORY)

    bot = start()
    bot.first(Message, id=discord.say("all before this is published"))
    assert [(edit.id, edit.text) for edit in bot.records(Edit)] == [(changed, "as it is")]
    assert erased(bot) == {deleted, in_dm, in_archive}
    assert {channel for erase in bot.records(Erase) for channel in erase.channels} == {doomed}
    assert erased(bot).isdisjoint({kept, unreadable})


def test_a_deleted_channel_or_post_is_erased(discord, start):
    bot = start()
    for channel in (discord.start_thread("A post", "opener"), STAFF):
        discord.delete_channel(channel)
        bot.first(Erase, channels=(channel,))


def test_it_leaves_a_server_that_removed_it_while_it_was_down_and_no_other(discord, start):
    bot = start()
    bot.first(Message, id=discord.say("hello", DM))
    bot.stop()
    discord.guilds, discord.unavailable = [GUILD], {GUILD}
    bot = start()
    bot.first(Message, id=discord.say("all before this is published", DM))
    assert [e.key for e in bot.envelopes if isinstance(e.value, Leave)] == [OTHER_GUILD]


def test_it_joins_a_long_idle_dm_again_since_that_may_have_expired(discord, start, monkeypatch):
    def joins_after_a_message():
        discord.answer_to(discord.say("hello", DM))
        return sum(join.server == DM for join in bot.records(Join))

    bot = start()
    assert [joins_after_a_message(), joins_after_a_message()] == [1, 1]
    monkeypatch.setattr("quarkmind.services.gateway.presence._REJOIN_AFTER", 0)
    assert joins_after_a_message() > 1
