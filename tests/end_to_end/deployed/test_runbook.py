"""Each section of docs/runbook.md, with its commands taken from the page."""

import json
import os
import re
import shlex
import subprocess
import sys
import tarfile
from io import BytesIO
from pathlib import Path

import pytest

from quarkmind.model.record import DAY
from quarkmind.services.chat.forgetting import read_opt_outs
from quarkmind.wall_clock import wall_clock
from scripts.local_services import program
from tests.support.bot import BotInThread, bot_variables, write_character
from tests.support.cli import COMMAND, environment
from tests.support.deployment import System, needed
from tests.support.discord_server import discord_server
from tests.support.needs import ROOT, missing_service
from tests.support.provider import free_port
from tests.support.servers import QUICK, Servers
from tests.support.waiting import until

RELEASED = "630d39a"
PAGE = (ROOT / "docs" / "runbook.md").read_text(encoding="utf-8")
SECTIONS = {
    text.partition("\n")[0]: re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
    for text in PAGE.split("\n## ")[1:]
}


def follow(system, section, block=0, **variables):
    script = f'quarkmind() {{ {shlex.join(COMMAND)} "$@"; }}\n{SECTIONS[section][block]}'
    given = system.variables() | {name: str(value) for name, value in variables.items()}
    env = environment(**given, no_proxy="127.0.0.1")
    done = subprocess.run(["bash", "-ec", script], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_block_is_one_that_a_test_follows():
    own = Path(__file__).read_text()
    followed = set(re.findall(r'follow\(\s*\w+, "([^"]+)"(?:, (\d))?', own))
    blocks = {(name, str(n or "")) for name, its in SECTIONS.items() for n in range(len(its))}
    assert followed == blocks


def test_a_running_home_is_backed_up_and_restored(tmp_path, monkeypatch):
    home, backup = System(home=tmp_path / "home"), tmp_path / "backup"
    home.run("state", "backup", backup).refused("nothing is kept")
    cast = write_character(tmp_path / "cast")
    with discord_server() as discord:
        for name, value in bot_variables(discord).items():
            monkeypatch.setenv(name, value)
        bot = BotInThread(cast, tmp_path / "home")
        try:
            until(lambda: bot.envelopes)
            discord.answer_to(discord.mention("kept"))
            follow(home, "Back up a home", BACKUP=backup)
            discord.answer_to(discord.mention("later"))
        finally:
            bot.stop()
    home.run("state", "backup", backup).refused("holds a home already")
    assert not (backup / "quarkmind.sqlite").stat().st_mode & 0o077

    follow(home, "Restore a home", BACKUP=backup)
    history = str(home.table("chat.history"))
    assert ("kept" in history, "later" in history) == (True, False)
    assert len(home.read("chat.actions")) == 1


def test_backup_restore_rolling_upgrade_and_resizing(deploy, own_redis, tmp_path):
    with needed():
        program("curl")
    deployment, backup = deploy(redis=own_redis.url, partitions=2), tmp_path / "backup.rdb"
    deployment.redis.config_set("repl-diskless-sync-delay", 0)
    old, servers = deployment.worker(), Servers(deployment)
    servers.ask()
    follow(deployment, "Back up Redis", BACKUP=backup)
    servers.ask()
    own_redis.kill()
    follow(deployment, "Restore Redis", BACKUP=backup, REDIS_DIR=tmp_path / "redis")
    own_redis.start()
    assert deployment.table("chat.members")
    follow(deployment, "Recover")

    address = f"127.0.0.1:{free_port()}"
    new = deployment.worker(metrics=address)
    servers.ask(wait=False)
    follow(deployment, "Rolling upgrade", NEW_WORKER=address)
    servers.ask(wait=False)
    old.stop()
    servers.assert_each_answered_once()
    new.ready()
    follow(deployment, "Rolling upgrade", 1)

    servers.ask(wait=False)
    follow(deployment, "Change the partition count")
    servers.assert_each_answered_once()
    follow(deployment, "Change the partition count", 1, BACKUP=tmp_path / "state")
    new.stop()
    follow(deployment, "Change the partition count", 2, BACKUP=tmp_path / "state")
    smaller = System(**deployment.fields | {"prefix": f"{deployment.prefix}v2.", "partitions": 2})
    assert smaller.table("chat.history") == deployment.table("chat.history")


@pytest.fixture
def released(tmp_path):
    """The released code, from the repository's history."""
    parts = ["quarkmind", "streams", "operators", "sinks"]
    found = subprocess.run(["git", "archive", RELEASED, *parts], cwd=ROOT, capture_output=True)
    if found.returncode:
        missing_service(f"commit {RELEASED} is not in this clone")
    with tarfile.open(fileobj=BytesIO(found.stdout)) as archive:
        archive.extractall(tmp_path / "released", filter="tar")
    return {"PYTHONPATH": str(tmp_path / "released")}


def test_an_upgrade_from_the_release_with_records_in_flight(deploy, own_redis, released, tmp_path):
    deployment, command = (
        deploy(redis=own_redis.url, partitions=1),
        [sys.executable, "-P", *COMMAND[1:]],
    )
    deployment.redis.config_set("repl-diskless-sync-delay", 0)

    def old(*words):
        env = os.environ | deployment.variables() | released
        subprocess.run([*command, *map(str, words)], env=env, check=True, capture_output=True)

    def ask_in(key):
        at, character = wall_clock(), {"name": "Ada"} | QUICK
        joins = {"type": "join", "server": key, "character": character, "user": "ada"}
        says = {"type": "message", "id": key, "channel": {"id": "1"}, "text": "hello?"}
        says |= {"author": {"id": "1", "name": "Bo"}, "mentions": ["ada"], "ingested": at}
        lines = (
            json.dumps({"topic": "chat.events", "key": key, "value": value | {"at": at}})
            for value in (joins | {"mode": "live"}, says)
        )
        (tmp_path / "lines.jsonl").write_text("\n".join(lines))
        old("feed", "--verbatim", tmp_path / "lines.jsonl")

    workers = {
        r: deployment.worker(r, command=command, env=released) for r in ("chat", "mind", "pool")
    }
    stages = {"chat.actions": "pool", "llm.requests": "mind", "chat.observations": "chat"}
    for topic, then_stopped in stages.items():
        ask_in(topic)
        until(lambda topic=topic: topic in deployment.values(topic))
        workers[then_stopped].stop()
    ask_in("chat.events")
    deployment.redis.hset(f"{deployment.prefix}quarkmind:discord.opt_outs:all", "9", '{"at":1}')
    deployment.redis.sadd(f"{deployment.prefix}quarkmind:keys:discord.opt_outs:0", "all")
    deployment.redis.sadd(f"{deployment.prefix}quarkmind:tables", "discord.opt_outs")
    assert deployment.redis.hget(f"{deployment.prefix}quarkmind:identity", "format") == b"1"
    assert retention(deployment, "dead.letters") == 30 * DAY
    follow(deployment, "Back up Redis", BACKUP=tmp_path / "backup.rdb")

    worker = deployment.worker().ready()
    until(lambda: len(deployment.values("chat.actions")) == 4)
    follow(deployment, "Move to a new format")
    assert retention(deployment, "dead.letters") == 7 * DAY
    assert deployment.values("dead.letters") == {}

    worker.stop()  # and a rebuild reads both formats, though only the second has a journal
    deployment.redis.flushall()
    follow(deployment, "Recover")
    assert deployment.ask(read_opt_outs) == {"9"}
    deployment.worker()
    Servers(deployment, keys=[*stages, "chat.events"]).ask(wait=False)
    until(lambda: len(deployment.read("chat.actions")) >= 8)
    deployment.drain()
    assert [len(actions) for actions in deployment.values("chat.actions").values()] == [2] * 4


def retention(deployment, topic):
    async def ask(connections):
        return int((await (await connections.admin()).configs([topic]))[topic]["retention.ms"])

    return deployment.connected(ask)
