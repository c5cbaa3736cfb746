"""What players and owners do first, on Windows as Wine gives it, in folders named in Chinese."""

from contextlib import closing
from dataclasses import replace

import pytest

from quarkmind.wall_clock import wall_clock
from tests.support.bot import bot_variables, write_character
from tests.support.chat import answer
from tests.support.cli import quarkmind
from tests.support.discord_server import discord_server
from tests.support.exports import export, message
from tests.support.game.ladder_client import ladder_client
from tests.support.game.replay_writer import sample_game, write_replay
from tests.support.provider import free_port, provider
from tests.support.waiting import until
from tests.support.windows import Windows


@pytest.fixture(scope="module")
def windows(wheel, tmp_path_factory):
    with closing(Windows(tmp_path_factory.mktemp("windows"))) as machine:
        machine.install(wheel)
        yield machine


@pytest.fixture
def here(tmp_path):
    (folder := tmp_path / "小白 é").mkdir()
    return folder


def test_the_demo_prints_what_it_does_elsewhere(windows):
    assert windows.run("demo").stdout == quarkmind("demo").stdout


def test_piped_text_keeps_every_script_and_a_backup_holds_it(windows, here):
    (here / "小白.toml").write_text('name = "小白"\n', encoding="utf-8")
    export(here / "chat.json", [message(1, 0, content="小白, где мой 🍞?")])
    kept = ["--character", "小白.toml", "--home", "状态"]
    assert "小白, где мой 🍞?" in windows.run("chat", "replay", "chat.json", *kept, cwd=here).stdout
    windows.run("chat", "talk", *kept, stdin="\ufeff我的猫叫豆豆\r\n", cwd=here)
    windows.run("state", "backup", "备份", "--home", "状态", cwd=here)
    said = windows.run("tap", "chat.events", "-e", "--home", "备份", cwd=here).values("chat.events")
    assert {"小白, где мой 🍞?", "我的猫叫豆豆"} <= {event.get("text") for event in said}


def test_a_folder_is_reviewed_as_it_is_elsewhere(windows, here):
    for n in range(8):  # enough for a helper process
        write_replay(here / f"第{n}局.SC2Replay", replace(sample_game(), began=(1_700 + n) * 10**9))
    reviewed = windows.run("coach", "replay", ".", "--reports", ".", cwd=here)
    assert len(list(here.glob("*.html"))) == 9
    assert reviewed.stdout == quarkmind("coach", "replay", ".", "--reports", ".", cwd=here).stdout


def test_watch_finds_the_games_folder_and_briefs_and_reviews(windows, here):
    replays = windows.documents / "StarCraft II/Accounts/1/Replays/Multiplayer"
    replays.mkdir(parents=True)
    write_replay(replays / "first.SC2Replay", sample_game())
    with ladder_client() as client:
        words = ["--player", "Sample", "--client", client.address, "--home", "状态"]
        with windows.running("coach", "watch", *words, cwd=here) as shown:
            shown("Victory")
            client.load(("Rival", "Terran"), ("Sample", "Protoss"))
            assert "1–0" in shown("against this name")
            client.end()
            write_replay(replays / "next.SC2Replay", replace(sample_game(), began=wall_clock()))
            shown("Your drills")
    (stats,) = windows.run("coach", "stats", "--json", "--home", "状态", cwd=here).values(
        "game.stats"
    )
    assert stats["overall"]["wins"] == 2


def test_a_bot_answers_through_a_local_model_and_is_backed_up_as_it_runs(windows, here):
    write_character(here / "cast")
    with discord_server() as discord, provider(lambda _: answer(text="你好!")) as model:
        words = ["--character", "cast", "--model", "hosted_vllm/test", "--api-base", model.url]
        offline = {"HTTPS_PROXY": f"http://127.0.0.1:{free_port()}"}  # it must fetch nothing
        with windows.running(
            "up", *words, "--home", "状态", cwd=here, **bot_variables(discord), **offline
        ) as shown:
            shown('"connected"')
            discord.mention("在吗?")
            assert until(lambda: discord.posts)[0]["content"] == "你好!"
            until(lambda: windows.attempt("status", "--home", "状态", cwd=here).status == 0)
            windows.run("state", "backup", "备份", "--home", "状态", cwd=here)
    assert "在吗?" in windows.run("memory", "list", "--home", "备份", cwd=here).stdout
