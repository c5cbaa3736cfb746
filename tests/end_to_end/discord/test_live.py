"""The real discord.py client, in `quarkmind up`, against a loopback Discord."""

import threading

import pytest

from tests.support.bot import bot_variables, write_character
from tests.support.chat import answer
from tests.support.cli import quarkmind
from tests.support.discord_server import (
    ADA,
    DM,
    ELSEWHERE,
    EVE,
    GENERAL,
    GUILD,
    MODERATOR,
    NEWS,
    OWNER_DM,
    STAFF,
    THREAD,
)
from tests.support.provider import provider
from tests.support.waiting import until


def targets(discord):
    return [
        str(post.get("message_reference", {}).get("message_id")) for post in list(discord.posts)
    ]


def answered(discord, message):
    until(lambda: message in targets(discord))
    return message


def test_each_mention_gets_one_reply_in_a_channel_a_thread_and_a_dm(discord, up):
    bot = up()
    discord.mention(channel=NEWS)  # where it cannot post
    asked = [
        answered(discord, discord.mention(deliver=2)),
        answered(discord, discord.mention(channel=THREAD)),
        answered(discord, discord.mention(channel=STAFF)),
        answered(discord, discord.say("psst", channel=DM)),
    ]
    assert bot.stop() == 0
    assert targets(discord) == asked
    places = [seen["channel"] for seen in bot.values("chat.observations")]
    kinds = [(place["kind"], place["private"]) for place in places]
    assert kinds == [("channel", False), ("thread", False), ("channel", True), ("dm", True)]


def test_five_quick_mentions_get_one_answer_and_edits_and_deletes_count(discord, up):
    bot = up()
    write = discord.say("a typo and a secret", author=7)
    regret = discord.say("regrettable", author=8)
    discord.edit(write, content="corrected")
    discord.dispatch(
        "MESSAGE_DELETE_BULK", {"ids": [regret], "channel_id": GENERAL, "guild_id": GUILD}
    )
    asked = [discord.mention(f"question {n}", author=n) for n in range(1, 6)]
    answered(discord, asked[-1])
    (seen,) = bot.values("chat.observations")
    assert (seen["asked"], len(discord.posts)) == (asked, 1)
    assert f"user7: corrected\n> [{asked[0]}] user1: @Ada question 1" in seen["text"]
    assert not any(word in seen["text"] for word in ("secret", "regrettable"))

    where = {"channel_id": GENERAL, "guild_id": GUILD, "user_id": "1"}
    post = {
        "message_id": discord.posts[0]["id"],
        "message_author_id": ADA,
        "type": 0,
        "burst": False,
    }
    discord.dispatch("MESSAGE_REACTION_ADD", where | post | {"emoji": {"id": None, "name": "👍"}})
    discord.dispatch("TYPING_START", where | {"timestamp": 0})
    until(lambda: {"reaction", "typing"} <= {event["type"] for event in bot.values("chat.events")})


def test_a_crash_between_posting_and_recording_makes_no_second_post(discord, up):
    bot = up()
    discord.after_post, discord.honours_nonces = bot.process.kill, False
    first = answered(discord, discord.mention())
    bot.process.wait()
    discord.after_post = lambda: None
    up()
    assert [first, answered(discord, discord.mention(author=2))] == targets(discord)


def test_discords_refusals_are_retried_or_recorded_as_each_deserves(discord, up):
    bot = up()
    discord.failures = [(429, 0), (503, 0)]
    answered(discord, discord.mention())
    assert len({attempt["nonce"] for attempt in discord.attempts}) == len(discord.posts) == 1

    unknown = discord.mention()
    discord.messages[GENERAL].pop()  # deleted, and the news of it is still on its way
    answered(discord, unknown)

    def refused(status, code, channel):
        before, discord.failures = len(bot.values("chat.refusals")), [(status, code)] * bool(status)
        discord.mention(channel=channel)
        return until(lambda: bot.values("chat.refusals")[before:])[0]["reason"]

    attempts = len(discord.attempts)
    assert "archived" in refused(400, 50083, THREAD)
    assert "403" in refused(403, 50013, STAFF)
    assert "lately refused" in refused(None, None, STAFF)
    assert len(discord.attempts) == attempts + 2


def test_a_dropped_socket_loses_no_mention_whether_or_not_it_can_resume(discord, up):
    up()
    asked = [answered(discord, discord.say("hello", channel=DM))]
    discord.drop_sockets(resumable=True)
    asked.append(answered(discord, discord.mention()))
    assert discord.resumed == 1
    discord.drop_sockets(resumable=False)
    missed = [discord.mention(author=2, deliver=0), discord.say("there?", channel=DM, deliver=0)]
    asked += [answered(discord, message) for message in missed]
    assert sorted(targets(discord)) == sorted(asked)


def test_what_was_said_while_it_was_down_gets_one_answer(discord, up):
    first = up()
    before = answered(discord, discord.mention())
    first.stop()
    missed = [discord.mention(author=n, deliver=0) for n in (2, 3, 4)]
    bot = up()
    assert [before, answered(discord, missed[-1])] == targets(discord)
    assert bot.values("chat.observations")[0]["asked"] == missed


def test_every_shard_is_served(discord, up):
    discord.shards = 2
    up(connections=2)
    for channel in (GENERAL, ELSEWHERE):
        answered(discord, discord.mention(channel=channel))
    assert (len(discord.sessions), len(discord.posts)) == (2, 2)


@pytest.mark.parametrize(
    ("token", "close_with", "words"),
    [
        ("", None, ["TOKEN_ADA", "developer portal"]),
        ("not-the-token", None, ["TOKEN_ADA", "rejected the token"]),
        ("token-of-ada", 4014, ["4014", "Message Content Intent"]),
    ],
)
def test_a_bad_set_up_is_explained(discord, tmp_path, token, close_with, words):
    discord.close_with = close_with
    flags = ["--character", write_character(tmp_path), "--home", tmp_path]
    run = quarkmind("up", *flags, **bot_variables(discord) | {"TOKEN_ADA": token})
    run.refused(*words)
    assert "-token" not in run.stderr


def test_with_a_model_it_types_pings_nobody_splits_reacts_and_keeps_its_budget(
    discord, up, tmp_path
):
    long = "@everyone <@1> " + " ".join(f"Sentence number {n}." for n in range(260))
    answers, typed = iter([answer("reply", long), answer("react", "👍")]), threading.Event()
    with provider(lambda _: typed.wait() and next(answers)) as model:
        bot = up("--model", "openai/gpt-4o", "--api-base", model.url)
        picture = {"id": "1", "size": 1, "filename": "cat.png", "content_type": "image/png"}
        picture |= dict.fromkeys(["url", "proxy_url"], f"{discord.api}/cat.png")
        discord.mention(attachments=[picture])
        until(lambda: discord.typing == [GENERAL])
        typed.set()
        until(lambda: len(discord.posts) == 3)
        assert len(long) > 5000
        assert " ".join(post["content"] for post in discord.posts) == long
        assert all(post["allowed_mentions"] == {"parse": []} for post in discord.posts)
        assert model.calls[0]["messages"][-1]["content"][1]["image_url"]["url"] == picture["url"]

        liked = discord.mention()
        until(lambda: discord.reactions == [(liked, "👍")])

        write_character(tmp_path / "cast", more="[budget]\ntokens = 300")
        bot.logged("reloaded")
        for channel in (GENERAL, DM, THREAD):
            discord.mention(channel=channel)
        until(lambda: len(bot.values("chat.refusals")) == 3 and len(discord.posts) > 3)
        bot.stop()
    assert [post["channel"] for post in discord.posts[3:]] == [OWNER_DM]
    assert "budget of Ada" in discord.posts[3]["content"]
    assert len(model.calls) == 2


def test_a_shadow_decides_but_posts_nothing(discord, up):
    bot = up("--shadow")
    discord.mention()
    assert until(lambda: bot.values("chat.actions"))[0]["mode"] == "shadow"
    bot.stop()
    up()  # nor does going live post what the shadow decided
    assert [answered(discord, discord.mention(author=2))] == targets(discord)
    assert len(discord.attempts) == 1


def test_moderators_pause_resume_and_ask_why(discord, up, tmp_path):
    bot = up()
    for_anyone = {c["name"] for c in discord.commands if not c["default_member_permissions"]}
    assert for_anyone == {"catchup", "memory", "reminders"}
    assert "permission" in discord.command("pause")["content"]
    assert discord.command("pause", permissions=MODERATOR)["flags"] & 64  # seen by them alone
    ignored = discord.mention()
    bot.refusal("paused")
    assert "Ada is paused" in discord.command("status", permissions=MODERATOR)["content"]

    def why(message):
        option = {"name": "message", "type": 3, "value": message}
        return discord.command("why", permissions=MODERATOR, options=[option])["content"]

    assert "a moderator paused it" in why(ignored)
    discord.command("resume", permissions=MODERATOR)
    asked = answered(discord, discord.mention("my question"))
    assert "let the reply through" in why(f"{discord.api}/channels/1/2/{asked}")
    until(lambda: why(asked).endswith("answered: it wrote an answer"))
    assert "no record" in why(answered(discord, discord.mention(channel=STAFF)))
    beside = quarkmind("chat", "why", asked, "--home", tmp_path / "home").stdout
    for part in ("direct: a mention", "my question", "built-in responder", "the governor"):
        assert part in beside


def test_anyone_sees_and_erases_what_is_held_while_it_runs(discord, up, tmp_path):
    def memory(what, user):
        return discord.command("memory", user, options=[{"name": what, "type": 1}])["content"]

    def on_disk(marker):
        return any(marker in path.read_bytes() for path in (tmp_path / "home").iterdir())

    bot = up()
    for author, marker in ((71, "zebrafish"), (72, "quokka"), (73, "axolotl")):
        answered(discord, discord.mention(f"I keep a {marker}", author=author))
    assert "zebrafish" in memory("show", 71)
    assert "quokka" not in memory("show", 71)

    memory("optout", 71)
    until(lambda: not on_disk(b"zebrafish"))
    ignored = discord.mention("zebrafish again", author=71)
    run = quarkmind("memory", "forget", "72", "--home", tmp_path / "home", stdin="y\n")
    assert "Erased" in run.stdout
    until(lambda: not on_disk(b"quokka"))
    answered(discord, discord.mention("back again", author=72))
    assert ignored not in targets(discord)
    assert (on_disk(b"zebrafish"), on_disk(b"axolotl")) == (False, True)
    assert "Nothing is held" in memory("show", 71)
    assert bot.process.poll() is None


def test_characters_come_change_and_go_without_a_restart(discord, up, tmp_path):
    bot, cast = up(), tmp_path / "cast"
    eve = write_character(cast, "Eve", '[stock]\nreplies = ["Eve here."]')
    bot.logged('"connected"', 2)
    asked = answered(discord, discord.mention(bot=EVE))
    assert [(post["bot"], post["content"]) for post in discord.posts] == [(EVE, "Eve here.")]
    heard = [
        (a["character"], a["attention"])
        for a in bot.values("chat.attention")
        if a["message"] == asked
    ]
    assert sorted(heard) == [("Ada", "ambient"), ("Eve", "direct")]

    eve.write_text('name = "Eve"\nvoise = "x"')
    bot.logged("did you mean voice")
    answered(discord, discord.mention(bot=EVE))
    write_character(cast, "Eve", '[stock]\nreplies = ["Changed."]')
    bot.logged("reloaded")
    answered(discord, discord.mention(bot=EVE))
    assert [post["content"] for post in discord.posts[1:]] == ["Eve here.", "Changed."]

    eve.unlink()
    bot.logged('"left"')
    discord.mention(bot=EVE)
    answered(discord, discord.mention(author=2))
    assert [post["bot"] for post in discord.posts[3:]] == [ADA]
    kept = quarkmind("memory", "list", "--character", "eve", "--home", tmp_path / "home")
    assert "Changed." in kept.stdout
