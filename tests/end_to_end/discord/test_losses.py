"""Outages, restarts, restores and wrong clocks lose nothing in silence."""

import asyncio
import json
import re
import shutil

import pytest

from quarkmind.model.chat.decisions import Action, Refusal
from quarkmind.model.chat.events import Leave, Message
from quarkmind.model.chat.topics import ACTIONS, EVENTS
from quarkmind.model.knowledge.records import Catalogue
from quarkmind.model.provenance import Erase, Source
from quarkmind.model.record import DAY, SECOND
from quarkmind.model.topic import Envelope
from quarkmind.runtime.embedded.session import open_runner
from quarkmind.streams.sources.discord.listener import Listener
from quarkmind.wall_clock import wall_clock
from tests.end_to_end.deployed.test_runbook import follow
from tests.operators.mind.tools.test_tools import SHOP, call
from tests.support.chat import answer
from tests.support.cli import quarkmind
from tests.support.deployment import System
from tests.support.discord_server import ELSEWHERE, GENERAL, GUILD, MODERATORS
from tests.support.knowledge import write_pages
from tests.support.provider import provider
from tests.support.waiting import until


def status(tmp_path, words):
    until(lambda: words in quarkmind("status", "--home", tmp_path / "home").stdout)
    return quarkmind("status", "--home", tmp_path / "home").stdout


@pytest.fixture
def decided_while_down(start, tmp_path, monkeypatch):
    """Stops the gateway long ago, and has a reminder fall due just afterwards."""

    def decide(ago, *later):
        then = wall_clock() - ago
        with monkeypatch.context() as past:
            past.setattr("quarkmind.services.gateway.role.wall_clock", lambda: then)
            past.setattr("quarkmind.stores.sqlite.store.wall_clock", lambda: then)
            start().stop()
            reminder = Action(
                at=then, id="due", character="Ada", kind="send", channel=GENERAL, target=None,
                text="Reminder: pay", need=None, stock=True, mode="live", expires=then + DAY,
                sources=(Source("77", "1", then),),
            )  # fmt: skip
            with open_runner(tmp_path / "home", None) as runner:
                runner.send(Envelope(ACTIONS, GUILD, reminder))
                runner.commit()
        System(home=tmp_path / "home").publish(later)

    return decide


def test_a_reminder_that_fell_due_with_no_gateway_is_posted_late_and_once(
    discord, start, decided_while_down
):
    decided_while_down(305 * SECOND)
    start()
    until(lambda: discord.posts)
    start().first(Message, id=discord.say("all before this is read"))
    assert [post["content"] for post in discord.posts] == [
        "Reminder: pay\n(This was to be posted 5 min ago.)"
    ]


def test_one_that_is_too_late_has_a_refusal(discord, start, decided_while_down, tmp_path):
    decided_while_down(3 * DAY)
    assert start().first(Refusal, decision="due").reason == "it was too late to post"
    assert status(tmp_path, "too late").startswith("Needs attention")
    assert discord.posts == []


def test_one_whose_words_were_erased_meanwhile_is_not_posted(discord, start, decided_while_down):
    decided_while_down(600 * SECOND, Envelope(EVENTS, GUILD, Erase(at=0, messages=("77",))))
    assert "erased" in start().first(Refusal, decision="due").reason
    assert discord.posts == []


def test_both_shards_catch_up_after_a_restart(discord, start, monkeypatch, caplog):
    async def second_comes_later(_self, _shard, *, initial):
        await asyncio.sleep(0 if initial else 3)

    discord.shards = 2
    monkeypatch.setattr(Listener, "before_identify_hook", second_comes_later)
    monkeypatch.setattr("quarkmind.streams.sources.discord.listener._UNNOTICED", 200)  # ms
    first = start()
    until(lambda: caplog.messages.count("connected") == 2)
    first.stop()
    missed = [discord.mention(channel=channel, deliver=0) for channel in (GENERAL, ELSEWHERE)]
    start()
    for message in missed:
        discord.answer_to(message)


def test_a_long_gap_is_read_back_whole(discord, start):
    start().stop()
    missed = [discord.say(f"line {number}", deliver=0) for number in range(250)]
    bot = start()
    bot.first(Message, id=missed[-1])
    assert [message.id for message in bot.records(Message)] == missed


@pytest.mark.parametrize("from_the_start", [True, False])
def test_with_a_fast_clock_it_answers_and_says_so(discord, start, tmp_path, from_the_start):
    discord.behind = 600 * from_the_start
    bot = start()
    discord.behind = 600
    discord.answer_to(discord.mention("remind me in 5 minutes to stretch"))
    assert "clock that is 10 min ahead of Discord's" in status(tmp_path, "Needs attention")
    bot.stop()
    missed = discord.mention(deliver=0, author=2)
    start()
    discord.answer_to(missed)
    assert len(discord.posts) == 2  # and the reminder has not come early


def test_an_empty_mount_point_keeps_its_pages_and_says_so(discord, start, tmp_path, caplog):
    docs, home = write_pages(tmp_path), System(home=tmp_path / "home")
    bot = start(file := f"knowledge = [{json.dumps(str(docs))}]")
    bot.first(Catalogue)
    pages = home.table("knowledge.passages")
    docs.rename(tmp_path / "unmounted")
    (docs / "lost+found").mkdir(parents=True)
    until(lambda: bot.records(Catalogue)[-1].out_of_reach)
    start(file).first(Catalogue)
    assert f"finds nothing in {docs}" in status(tmp_path, "Needs attention")
    assert any("are kept" in getattr(record, "cause", "") for record in caplog.records)
    assert home.table("knowledge.passages") == pages
    shutil.copy(tmp_path / "unmounted/cache.md", docs)
    status(tmp_path, "Working")
    until(lambda: len(home.table("knowledge.passages")) == 1)


def test_a_missing_file_erases_nothing_until_the_owner_says_so(discord, start, tmp_path):
    home, bot = System(home=tmp_path / "home"), start()
    discord.answer_to(discord.mention("my cat is called Biscuit"))
    home.run("memory", "forget-server", GUILD, "--yes").refused("Ada is still there")
    (tmp_path / "cast/ada.toml").unlink()
    assert bot.first(Leave).kept
    bot.stop()
    assert "Biscuit" in str(home.table("mind.memories"))
    assert "departed" not in str(home.table("chat.retention"))
    assert home.run("memory", "forget-server", GUILD, "--yes").status == 0
    assert home.table("mind.memories") == {}
    assert "Biscuit" not in home.run("tap", "*", "-e").stdout


@pytest.mark.parametrize(
    "way", ["the runbook", "the runbook again", "the backup as a home", "the home is lost"]
)
def test_a_restore_repeats_no_order_and_keeps_an_opt_out(discord, up, tmp_path, way):
    def order_once(body):
        prompt = body["messages"][-1]["content"]
        asked = re.search(r"Addressed to you: (\d+)", prompt)
        wanted = asked and re.search(rf"\[{asked[1]}\].*order some tea", prompt)
        wanted = wanted and "You called" not in prompt
        return call("shop.order", item="tea") if wanted else answer(text="Done.")

    home, backup, orders = System(home=tmp_path / "home"), tmp_path / "backup", tmp_path / "orders"
    command = json.dumps([*SHOP, str(orders)])
    file = f'[tools]\nuse."shop.order" = {{}}\nservers.shop.command = {command}'
    discord.roles = {"3": [MODERATORS]}
    with provider(order_once) as model:
        flags = ("--model", "openai/test", "--api-base", model.url)
        bot = up(*flags, more=file)
        discord.answer_to(discord.mention("my cat is called Biscuit", author=2))
        until(lambda: home.table("discord.cursors"))
        follow(home, "Back up a home", BACKUP=backup)
        discord.answer_to(ordered := discord.mention("order some tea"))
        discord.use("memory optout", 2)
        discord.use("block", 3, person="4")
        until(lambda: "person/4" in str(home.table("chat.members")))
        bot.stop()
        if way == "the runbook again":  # with the first restore's replaced home still there
            shutil.copytree(backup, tmp_path / "home.replaced")
        if way.startswith("the runbook"):
            follow(home, "Restore a home", BACKUP=backup)
            shutil.rmtree(tmp_path / "home.replaced")
        elif way == "the home is lost":
            shutil.rmtree(tmp_path / "home")
            assert quarkmind("state", "backup", tmp_path / "home", "--home", backup).status == 0
        else:
            flags, home = (*flags, "--home", backup), System(home=backup)
        bot = up(*flags, more=file)
        until(lambda: [r for r in bot.values("chat.refusals") if ordered in r["messages"]])
        if way == "the home is lost":
            bot.logged("lacks any opt-out")
        else:
            discord.mention(author=2)
            discord.mention(author=4)
            assert "Biscuit" not in str(home.table("mind.memories"))
        discord.answer_to(discord.mention("still there?", author=6))
        assert "order some" not in model.calls[-1]["messages"][-1]["content"].split("New in")[1]
    assert (orders.read_text(), len(discord.posts)) == ("tea\n", 3)


@pytest.mark.parametrize("went_on", [True, False])
def test_a_restore_keeps_the_latest_reminders(discord, start, tmp_path, went_on):
    home, backup, bot = System(home=tmp_path / "home"), tmp_path / "backup", start()
    discord.answer_to(discord.mention("remind me in 2 hours to bake"))
    follow(home, "Back up a home", BACKUP=backup)
    discord.answer_to(discord.mention("cancel my reminder"))
    discord.answer_to(discord.mention("remind me in 3 hours to swim", author=2))
    bot.stop()
    if not went_on:  # the home was lost, and a new one has run since
        shutil.rmtree(tmp_path / "home")
        start().stop()
    follow(home, "Restore a home", BACKUP=backup)
    kept = re.findall("bake|swim", str(home.table("chat.reminders")))
    assert kept == ["swim" if went_on else "bake"]
