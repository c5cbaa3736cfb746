"""What must never harm the store, and what a machine may lack."""

import os
import resource
import signal
import sqlite3
import subprocess
import sys

import pytest

from quarkmind.runtime.embedded.session import open_runner
from quarkmind.stores.sqlite.store import FILE_NAME
from tests.support.cli import COMMAND, environment, quarkmind
from tests.support.exports import export, message

COUNT = 4000


@pytest.fixture
def replay(tmp_path):
    said = [message(n, n * 10, n % 7, "x" * 50, ["Pip"] * (n % 100 == 0)) for n in range(COUNT)]
    return ["chat", "replay", export(tmp_path / "a.json", said), "--home", tmp_path / "home"]


def assert_whole_and_resumable(replay):
    """Running it again ends with every message heard once and every mention answered once."""
    home = replay[-1]
    with sqlite3.connect(home / FILE_NAME) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        (heard,) = db.execute("SELECT count(*) FROM log WHERE topic = 'chat.attention'").fetchone()
    assert 0 < heard < COUNT
    assert quarkmind(*replay).status == 0
    log = quarkmind("tap", "chat.attention", "chat.actions", "-e", "--home", home)
    assert [int(a["message"]) for a in log.values("chat.attention")] == [*range(COUNT)]
    replies = [int(a["target"]) for a in log.values("chat.actions") if a["kind"] == "reply"]
    assert replies == [*range(0, COUNT, 100)]


def test_ctrl_c_leaves_the_store_whole(replay):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, *replay, "--json"], env=environment(), **pipes) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        _, complaint = process.communicate()
    assert (process.returncode, b"Traceback" in complaint) == (130, False)
    assert_whole_and_resumable(replay)


def test_a_disk_that_takes_no_more_leaves_the_store_whole(replay):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000, 1_500_000))

    options = {"env": environment(), "capture_output": True, "text": True}
    full = subprocess.run([*COMMAND, *replay], preexec_fn=limit_files, **options)
    assert (full.returncode, FILE_NAME in full.stderr, "Traceback" in full.stderr) == (
        2,
        True,
        False,
    )
    assert_whole_and_resumable(replay)


def test_a_second_process_on_the_same_home_is_refused(replay):
    with open_runner(replay[-1], None) as runner:
        quarkmind(*replay).refused("home", "another QuarkMind process")
        assert runner.store.end_offset() == 1


def test_a_reader_that_stops_early_causes_no_complaint(replay):
    line = subprocess.list2cmdline([*COMMAND, *map(str, replay[:3]), "--json"]) + " | head -n 1"
    assert subprocess.run(line, shell=True, env=environment(), capture_output=True).stderr == b""


def test_embedded_commands_need_neither_faust_nor_uvloop_nor_litellm(tmp_path):
    for module in ("faust", "mode", "uvloop", "litellm"):
        (tmp_path / f"{module}.py").write_text("raise ImportError('not on this machine')")
    without = {"PYTHONPATH": f"{tmp_path}{os.pathsep}{environment()['PYTHONPATH']}"}
    assert subprocess.run(
        [sys.executable, "-c", "import faust"], env=environment(**without)
    ).returncode
    for words in ("demo", "tap chat.actions -e", "lag", "table needs", "character show", "doctor"):
        run = quarkmind(*words.split(), "--home", tmp_path / "home", **without)
        assert run.status == 0, run.stderr


def test_a_dot_env_file_as_windows_saves_it_sets_what_the_environment_does_not(tmp_path):
    (tmp_path / ".env").write_bytes(b'\xef\xbb\xbfexport QUARKMIND_HOME="from file"\r\n# note\r\n')
    options = {"cwd": tmp_path, "PYTHON_DOTENV_DISABLED": "0"}
    quarkmind("character", "show", **options).refused("from file:")
    quarkmind("character", "show", QUARKMIND_HOME="from shell", **options).refused("from shell:")


def test_pipes_carry_utf_8_whatever_the_code_page(tmp_path):
    legacy = {"PYTHONUTF8": "0", "PYTHONIOENCODING": "cp1252"}
    talk = quarkmind("chat", "talk", "--home", tmp_path, stdin="\ufeff小白\n", **legacy)
    assert talk.status == 0, talk.stderr
    assert "小白" in quarkmind("memory", "list", "--home", tmp_path, **legacy).stdout
    quarkmind("chat", "replay", "小白.json", **legacy).refused("小白.json")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_env_file_is_read_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / ".env").write_bytes("QUARKMIND_HOME=状态\r\n".encode(encoding))
    talk = quarkmind("chat", "talk", cwd=tmp_path, PYTHON_DOTENV_DISABLED="0", HOME=str(tmp_path))
    assert (talk.status, (tmp_path / "状态").is_dir()) == (0, True)
