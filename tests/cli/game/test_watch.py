import json
import os
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from quarkmind.cli.game.review import Reviewer, ReviewPrinter
from quarkmind.cli.game.watch import PATIENCE, Watcher
from quarkmind.model.errors import InputError
from quarkmind.model.record import DAY
from quarkmind.runtime.embedded.session import open_runner
from quarkmind.runtime.settings import Settings
from quarkmind.sinks.discord.review_webhook import VARIABLE, ReviewWebhook
from quarkmind.streams.sources.sc2.replay.folder import usual_folder
from tests.support.cli import COMMAND, environment
from tests.support.game.replay_writer import sample_game, write_replay
from tests.support.provider import free_port

SECRET = "/api/webhooks/1/the-webhooks-password"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "replays").mkdir()
    return tmp_path / "replays"


@pytest.fixture
def start(folder, tmp_path):
    settings = Settings(home=tmp_path / "home")
    return lambda **more: Watcher(
        folder, settings, Reviewer(ReviewPrinter(False), None, None), **more
    )


@pytest.fixture
def discord(monkeypatch):
    """A webhook on loopback. It answers with its `statuses` in turn, and then with 204.

    Its 400 is that of a forum, to a post with no name.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(status := server.statuses.pop(0) if server.statuses else 204)
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(b'{"code": 220001}' * (status == 400))

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posts, server.statuses = [], []
        monkeypatch.setenv(VARIABLE, f"http://127.0.0.1:{server.server_port}{SECRET}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def polled(watcher, capsys, times=3):
    for _ in range(times):
        watcher.poll()
    return capsys.readouterr()


def test_a_file_is_reviewed_only_once_it_is_complete(folder, start, capsys):
    watcher, path = start(), write_replay(folder / "new.SC2Replay", sample_game())
    whole = path.read_bytes()
    path.write_bytes(whole[:1500])
    assert polled(watcher, capsys) == ("", "")
    path.write_bytes(whole)
    assert polled(watcher, capsys).out.count("Victory") == 1


def test_a_game_is_reviewed_once_across_copies_and_restarts(folder, start, capsys):
    watcher = start()
    write_replay(folder / "new.SC2Replay", sample_game())
    write_replay(folder / "copy.SC2Replay", sample_game())
    assert polled(watcher, capsys).out.count("Victory") == 1
    assert polled(start(), capsys).out == ""


def test_it_catches_up_on_recent_games_but_not_on_the_archive(folder, start, capsys):
    os.utime(write_replay(folder / "old.SC2Replay", sample_game(map="Old", began=DAY)), (0, 0))
    write_replay(folder / "recent.SC2Replay", sample_game(map="Recent"))
    shown = polled(start(), capsys).out
    assert "Recent" in shown and "Old" not in shown


def test_a_bad_file_is_reported_once_and_the_watch_goes_on(folder, start, capsys):
    watcher = start()
    (folder / "bad.SC2Replay").write_text("not a replay")
    write_replay(folder / "good.SC2Replay", sample_game())
    shown = polled(watcher, capsys, times=3 * PATIENCE)
    assert shown.err.count("bad.SC2Replay") == 1 and "Victory" in shown.out


def test_the_account_folder_tells_whose_replay_it_is(folder, start, capsys):
    write_replay(folder / "7" / "1-S2-1-2" / "Replays" / "new.SC2Replay", sample_game())
    assert "Rival (Terran) vs Sample" in polled(start(), capsys).out


def test_a_game_waits_while_another_command_holds_the_home(folder, start, capsys, tmp_path):
    watcher = start()
    write_replay(folder / "new.SC2Replay", sample_game())
    with open_runner(tmp_path / "home", None):
        assert polled(watcher, capsys, times=5).err.count("Waiting for") == 1
    assert "Victory" in polled(watcher, capsys).out


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not go by HOME")
def test_the_usual_folder_is_found_or_asked_for(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(InputError, match="name yours"):
        usual_folder()
    accounts = tmp_path / "Games/sc2/drive_c/users/ada/Documents/StarCraft II/Accounts"
    accounts.mkdir(parents=True)
    assert usual_folder() == accounts


def test_a_review_is_posted_with_no_pings_and_names_as_text(folder, start, capsys, discord):
    discord.statuses = [429]
    write_replay(
        folder / "new.SC2Replay", sample_game(name="@everyone", opponent="<@1> [a](b://c)")
    )
    polled(start(webhook=ReviewWebhook()), capsys)
    refused, post = discord.posts
    assert refused == post and post["allowed_mentions"] == {"parse": []}
    assert "Drills for next time" in post["content"] and len(post["content"]) <= 2000
    assert not any(live in post["content"] for live in ("@everyone", "<@1>", "](", "b://"))


def test_in_a_forum_a_review_opens_a_post(folder, start, capsys, discord):
    discord.statuses = [400]
    write_replay(folder / "new.SC2Replay", sample_game(name="Bo"))
    assert "status" not in polled(start(webhook=ReviewWebhook()), capsys).err
    refused, post = discord.posts
    assert post.pop("thread_name").startswith("Bo") and post == refused


def test_a_refused_post_is_reported_without_the_url(folder, start, capsys, discord):
    discord.statuses = [404]
    write_replay(folder / "new.SC2Replay", sample_game())
    shown = polled(start(webhook=ReviewWebhook()), capsys)
    assert "status 404" in shown.err and SECRET not in shown.err and "Victory" in shown.out
    assert len(discord.posts) == 1


def test_posting_needs_the_variable():
    with pytest.raises(InputError, match=VARIABLE):
        ReviewWebhook()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGINT to send")
def test_the_command_reviews_reports_and_stops_on_ctrl_c(folder, tmp_path):
    words = ["coach", "watch", folder, "--home", tmp_path / "home", "--reports", tmp_path]
    words += ["--client", str(free_port())]  # where no game answers
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([*COMMAND, *words], env=environment(), **pipes) as watching:
        watchdog = threading.Timer(60, watching.kill)
        watchdog.start()
        for line in watching.stderr:
            if line.startswith("Watching"):
                write_replay(folder / "new.SC2Replay", sample_game())
            elif line.startswith("Report:"):
                watching.send_signal(signal.SIGINT)
        watchdog.cancel()
        assert "Victory" in watching.stdout.read()
    page, index = sorted(tmp_path.glob("*.html"))
    assert watching.returncode == 0 and f'href="{page.name}"' in index.read_text()
    assert 'href="index.html"' in page.read_text()


def test_the_index_spares_a_folders_own_and_links_pages_that_are_not_on_record(
    folder, start, capsys, tmp_path
):
    (tmp_path / "index.html").write_text("mine")
    (tmp_path / "2020-01-02-abc-1.html").touch()
    write_replay(folder / "new.SC2Replay", sample_game())
    page = polled(start(reports=tmp_path), capsys).err.partition("Report:")[2]
    (page,) = (path for path in tmp_path.glob("2*.html") if path.name in "".join(page.split()))
    index = (tmp_path / "reviews.html").read_text()
    assert f'href="{page.name}"' in index and 'href="2020-01-02-abc-1.html"' in index
    assert 'href="reviews.html"' in page.read_text()
    assert (tmp_path / "index.html").read_text() == "mine"
