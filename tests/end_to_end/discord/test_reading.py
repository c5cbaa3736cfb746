"""What the real discord.py client makes of all that people send."""

import threading

from quarkmind.model.chat.events import Join, Message, Notices, Reaction
from quarkmind.model.provenance import Edit, Erase
from tests.support.discord_server import (
    ADA,
    ADULTS,
    FORUM,
    GENERAL,
    GUILD,
    HISTORY,
    MEMBERS,
    MODERATORS,
    NEWS,
    NO_HISTORY,
    OWNER,
    PARTY,
    STAFF,
    THREAD,
    overwrite,
)
from tests.support.waiting import until

DAY = 86_400
WHEN = "2026-01-01T00:00:00+00:00"


def fetches(discord):
    return [r for r in discord.requests if r.startswith("GET /channels")]


def test_forwards_embeds_polls_stickers_and_files_are_in_the_text(discord, start):
    bot = start()

    def heard(text="", **fields):
        return bot.first(Message, id=discord.say(text, **fields))

    picture = discord.attachment("cat.png", b"x", "image/png")
    snapshot = {"type": 0, "content": f"Launch is <t:1777800000:F> in <#{NEWS}>", "embeds": []}
    snapshot |= {"attachments": [picture], "timestamp": WHEN, "edited_timestamp": None}
    link = {"type": 1, "message_id": "1", "channel_id": NEWS}
    forward = heard(message_snapshots=[{"message": snapshot}], message_reference=link)
    assert forward.text == "[forwarded] Launch is 2026-05-03 09:20 UTC in #news"
    assert (forward.reply_to, forward.attachments[0].image_url) == (None, picture["url"])

    embed = {"title": "Build failed", "fields": [{"name": "Owner", "value": f"<@&{MEMBERS}>"}]}
    assert heard(embeds=[embed]).text == "[embed] Build failed | Owner: @Members"
    chart = {"url": "https://example.org/chart.png", "proxy_url": picture["url"]}
    assert heard(embeds=[{"image": chart}]).attachments[0].image_url == picture["url"]
    layout = {"type": 17, "components": [{"type": 10, "content": "Version 2 is out"}]}
    assert heard(components=[layout]).text == "[embed] Version 2 is out"

    answers = [{"answer_id": n, "poll_media": {"text": t}} for n, t in enumerate(["Sat", "Sun"])]
    poll = {"question": {"text": "Which day?"}, "answers": answers, "expiry": WHEN}
    assert heard(poll=poll).text == "[poll] Which day? Options: Sat | Sun"
    sticker = {"id": "1", "name": "Wave", "format_type": 1}
    assert heard(f"<:party:{PARTY}>", sticker_items=[sticker]).text == ":party:\n[sticker] Wave"

    files = [
        discord.attachment("crash.log", b"KeyError: 7\r\n"),
        discord.attachment("huge.txt", b"x" * 100_000),
        discord.attachment("gone.txt", b"x"),
    ]
    del discord.files["gone.txt"]
    with_files = heard("look", attachments=files)
    assert with_files.text == "look\n[file crash.log]\n```\nKeyError: 7\n```"
    assert [file.name for file in with_files.attachments] == ["huge.txt", "gone.txt"]
    assert "GET /files/huge.txt" not in discord.requests

    shared = heard("https://example.org/a").id
    discord.edit(shared, pinned=True)  # no change to what it says
    discord.edit(shared, embeds=[{"url": "https://example.org/a", "title": "A page"}])
    assert bot.first(Edit, id=shared).text == "https://example.org/a\n[link preview] A page"

    # A deletion does not overtake a message that waits for its file.
    released = threading.Event()
    discord.before_download = released.wait
    discord.delete(slow := discord.say("", attachments=files[:1]))
    heard("meanwhile", channel=THREAD)
    released.set()
    bot.first(Erase, messages=(slow,))
    events = bot.records((Message, Erase))
    assert events.index(bot.first(Message, id=slow)) < events.index(bot.first(Erase))


def test_places_and_people_are_described_as_members_see_them(discord, start):
    discord.roles, discord.nicknames = {"2": [MODERATORS], "3": [MEMBERS]}, {ADA: "Addie"}
    bot = start()
    post = discord.start_thread("It crashes", "on start")
    general, staff, adults, forum = (
        bot.first(Message, id=discord.say("hi", channel)).channel
        for channel in (GENERAL, STAFF, ADULTS, post)
    )
    assert (general.topic, general.confidential) == ("Anything goes", False)  # Muted is shut out
    assert (staff.private, adults.private, adults.confidential) == (True, False, True)
    assert (forum.name, forum.parent, forum.topic) == (
        "It crashes",
        FORUM,
        "Say which version you run",
    )
    authors = [bot.first(Message, id=discord.say("hi", author=n)).author for n in (OWNER, 2, 3)]
    assert [author.staff for author in authors] == [True, True, False]

    bot.first(Join, nickname="Addie")
    discord.rename(ADA, "Lovelace")
    bot.first(Join, nickname="Lovelace")


def test_ancestors_and_openers_from_before_its_start_are_fetched_once(discord, start):
    discord.roles = {"1": [MODERATORS]}
    chain = [discord.say("line 0", age=DAY)]
    for n in range(1, 12):
        chain.append(discord.say(f"line {n}", age=DAY - n, reply_to=chain[-1]))
    post = discord.start_thread("It crashes", "with error 7", age=DAY)
    thread = discord.start_thread("Plans", "shall we meet?", parent=GENERAL, age=DAY)
    first = discord.say("first in a bare thread", THREAD, age=DAY)
    unreadable = discord.say("before", NO_HISTORY, age=DAY)
    parent = discord.say("its parent", NO_HISTORY, age=DAY - 1, reply_to=unreadable)
    bot = start()

    def context(**where):
        return bot.first(Message, id=discord.say("and?", author=2, **where)).context

    assert [(q.id, q.reply_to) for q in context(reply_to=chain[2])] == [
        (chain[0], None),
        (chain[1], chain[0]),
        (chain[2], chain[1]),
    ]
    assert [q.id for q in context(reply_to=chain[-1])] == chain[-8:]
    assert [q.id for q in context(channel=NO_HISTORY, reply_to=parent)] == [parent]
    for _ in range(2):
        before = len(fetches(discord))
        openers = [context(channel=channel)[0] for channel in (post, thread, THREAD)]
        assert [(q.id, q.opener, q.author.staff) for q in openers] == [
            (id_, True, True) for id_ in (post, thread, first)
        ]
    assert len(fetches(discord)) == before
    assert not any(NO_HISTORY in request.split("/") for request in fetches(discord))

    discord.edit(post, content="with error 8")
    assert context(channel=post)[0].text == "with error 8"
    discord.delete(post)
    assert context(channel=post) == ()


def test_words_that_were_erased_are_not_fetched_back(discord, start):
    said = {person: discord.say("my secret", author=person, age=DAY) for person in (71, 72, 73)}
    echo = discord.say("so your secret is", author=ADA, age=DAY - 1, reply_to=said[71])
    bot = start()
    for person, what in ((71, "optout"), (72, "forget")):
        discord.command("memory", person, options=[{"name": what, "type": 1}])
    replies = [discord.say("what?", reply_to=parent) for parent in (*said.values(), echo)]
    assert [len(bot.first(Message, id=reply).context) for reply in replies] == [0, 0, 1, 0]

    recent = bot.first(Message, id=discord.say("a restart fetches this again", author=74)).id
    discord.command("memory", 74, options=[{"name": "forget", "type": 1}])
    bot = start()
    bot.first(Message, id=discord.say("all before this is published"))
    assert {replies[0], recent} & {message.id for message in bot.records(Message)} == {replies[0]}


def test_pins_and_read_only_channels_are_published_as_they_change(discord, start):
    pin = discord.say("Meetings are on Fridays", age=DAY, pinned=True)
    discord.say("chatter", age=DAY)
    rule = discord.say("No spoilers", NEWS, age=DAY)
    bot = start('knowledge_channels = ["news"]')

    def stands(channel, *texts):
        def latest():
            sent = [n for n in bot.records(Notices) if n.channel.id == channel]
            return sent and tuple(message.text for message in sent[-1].messages) == texts

        until(latest)

    stands(GENERAL, "Meetings are on Fridays")
    stands(NEWS, "No spoilers")
    discord.edit(rule, content="No spoilers for a week")
    discord.say("Be kind", NEWS)
    discord.edit(pin, pinned=False)
    stands(NEWS, "No spoilers for a week", "Be kind")
    stands(GENERAL)
    discord.set_overwrites(NEWS, overwrite(GUILD, deny=HISTORY))
    stands(NEWS)
    assert bot.records(Message) == []


def test_reactions_to_other_peoples_messages_are_heard_only_at_a_help_desk(discord, start):
    bot = start('help_in = ["help"]')
    post = discord.start_thread("It crashes", "why?")
    for channel in (GENERAL, post):
        message = {"message_id": discord.say("try this", channel, 2), "message_author_id": "2"}
        tick = {"user_id": "1", "emoji": {"id": None, "name": "✅"}, "type": 0, "burst": False}
        where = {"guild_id": GUILD, "channel_id": channel}
        discord.dispatch("MESSAGE_REACTION_ADD", where | message | tick)
    bot.first(Reaction, channel=post, emoji="✅")
    assert {reaction.channel for reaction in bot.records(Reaction)} == {post}
