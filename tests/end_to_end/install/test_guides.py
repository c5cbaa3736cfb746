"""Follows the guides as they are written, on an account with nothing.

`deployed/test_tutorial.py` follows the rest of the builders' guide.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest
from uv import find_uv_bin

from quarkmind.wall_clock import wall_clock
from tests.support.chat import answer
from tests.support.discord_server import discord_server
from tests.support.game.ladder_client import ladder_client
from tests.support.game.replay_writer import sample_game, write_replay
from tests.support.installing import git, need_index, uv
from tests.support.needs import ROOT
from tests.support.provider import provider
from tests.support.waiting import until

DISK_MB = 450


def blocks(name, kind="sh"):
    page = (ROOT / name).read_text(encoding="utf-8")
    return re.findall(rf"^```{kind}\n(.*?)^```", page, re.S | re.M)


class Account:
    """It has uv, this Python and no compiler. The versions are the lock file's."""

    def __init__(self, home, repository):
        self.home = self.folder = home
        self._address = repository.as_uri()
        kept = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "XDG_", "VIRT"))}
        (programs := home / ".local/bin").mkdir(parents=True)
        (programs / "uv").symlink_to(find_uv_bin())
        self.variables = kept | {
            "HOME": str(home),
            "PATH": f"{programs}:{os.defpath}:{Path(shutil.which('git')).parent}",
            "CC": "false",
            "CXX": "false",
            "UV_CACHE_DIR": uv("cache", "dir").stdout.strip(),
            "UV_CONSTRAINT": str(ROOT / "requirements.lock"),
        }

    def _shell(self, script, **options):
        script = script.replace("REPOSITORY_URL", self._address)
        script = script.replace("--python 3.13", f"--python {sys.executable}")
        given = {"cwd": self.folder, "env": self.variables, "stderr": subprocess.STDOUT}
        return subprocess.Popen(["bash", "-ec", script], **given, **options)

    def run(self, script, typed=""):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        with self._shell(script, **pipes) as shell:
            output, _ = shell.communicate(typed, timeout=400)
        if shell.returncode:
            need_index(output)
        assert shell.returncode == 0, output
        return output

    @contextmanager
    def running(self, script):
        """Its last command goes on until Ctrl-C. Yields a function that waits for some text."""
        *before, last = script.splitlines()
        log = self.home / "terminal.log"

        def shown(text):
            until(lambda: shell.poll() is not None or text in log.read_text(encoding="utf-8"))
            assert shell.poll() is None

        with (
            log.open("w") as file,
            self._shell("\n".join([*before, f"exec {last}"]), stdout=file) as shell,
        ):
            try:
                yield shown
                shell.send_signal(signal.SIGINT)
                assert shell.wait(60) == 0
            finally:
                shell.kill()
                print(log.read_text(encoding="utf-8"))


@pytest.fixture
def account(repository, tmp_path):
    return Account(tmp_path, repository)


def test_a_player_gets_reviews_and_briefings(account):
    install, review, look, watch = blocks("docs/players.md")
    replays = account.home / "Documents/StarCraft II/Accounts/1/1-S2-1-1/Replays/Multiplayer"
    replays.mkdir(parents=True)
    write_replay(replays / "first.SC2Replay", sample_game())
    account.run(install)
    account.folder /= "coach"
    account.run(review)
    assert "Synthetic Sample" in (account.folder / "index.html").read_text(encoding="utf-8")
    assert "workers by 5:00" in account.run(look)
    with ladder_client() as client:
        account.variables["QUARKMIND_CLIENT"] = client.address
        with account.running(watch) as shown:
            until(lambda: client.requests)
            client.load(("Rival", "Terran"), ("Sample", "Protoss"))
            shown("1–0 against this name")
            client.end()
            write_replay(replays / "next.SC2Replay", replace(sample_game(), began=wall_clock()))
            shown("Your drills from last time")
            until(lambda: len(list(account.folder.glob("*.html"))) == 3)


def test_an_owner_gets_a_bot_that_answers_from_their_pages(account):
    install, make, rehearse, run, look = blocks("docs/owners.md")
    (account.home / "docs").mkdir()
    (account.home / "docs/tea.md").write_text("# Tea\nSteep black tea for four minutes.")
    shutil.copy(ROOT / "quarkmind/samples/workshop.json", account.home / "export.json")
    question = "How long do I steep black tea?"
    account.run(install)
    assert "four minutes" in account.run(make, typed=question + "\n")
    account.run(rehearse)
    assert "Wren" in (account.home / "rehearsal.html").read_text(encoding="utf-8")
    (account.home / ".env").write_text(
        blocks("docs/owners.md", "text")[0].replace("the-token", "token-of-ada")
    )

    def behave(body):
        return answer(text="Four minutes." if "four minutes" in str(body) else "No idea.")

    with discord_server() as discord, provider(behave) as model:
        account.variables |= {
            "QUARKMIND_DISCORD_API": discord.api,
            "QUARKMIND_API_BASE": model.root,
        }
        with account.running(run) as shown:
            shown('"connected"')
            discord.mention(question)
            assert until(lambda: discord.posts)[0]["content"].startswith("Four minutes.")
            status, backup = look.splitlines()  # the bot checks in only every few seconds
            until(lambda: account.run(f"{status.partition('#')[0]} || true").startswith("Working"))
            account.run(backup)


def test_a_builder_gets_the_api_and_the_example(account):
    """pip is slow to install what uv has cached, so uv stands in for it."""
    start, test, *_ = blocks("docs/tutorial.md")
    (account.home / "test_freezers.py").write_text(blocks("docs/tutorial.md", "python")[0])
    start = start.replace("python3 -m venv", f"{sys.executable} -m venv --without-pip")
    assert "1 passed" in account.run(start.replace("pip install", "uv pip install") + test)


@pytest.mark.parametrize("line", blocks("docs/install.md")[0].splitlines()[1:])
def test_a_zip_and_a_wheel_install_too_and_stay_small(account, repository, wheel, line):
    git(repository, "archive", "--prefix=main/", "-o", account.home / "quarkmind.zip", "HEAD")
    shutil.copy(wheel, account.home)
    account.run(line)
    files = [
        path for path in (account.home / ".local/share/uv").rglob("*") if not path.is_symlink()
    ]
    assert sum(path.stat().st_size for path in files if path.is_file()) < DISK_MB * 10**6
    assert "Why you" in account.run("quarkmind demo")
    released = re.search(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"), re.M)[1]
    assert account.run("quarkmind --version") == f"quarkmind {released}\n"
