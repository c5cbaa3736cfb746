"""The operators' commands, on an embedded store unless the mode matters."""

import json
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from quarkmind.cli.operate.entries import EntryPrinter, parse_span
from quarkmind.model.errors import InputError
from quarkmind.model.record import HOUR
from quarkmind.model.topic import END, START, Entry, Position
from quarkmind.runtime.embedded.session import open_runner
from quarkmind.streams.installed import PROCESSORS
from tests.support.cli import quarkmind
from tests.support.deployment import System
from tests.support.needs import ROOT
from tests.support.traffic import join, message

NOW = 1_771_059_600_000  # 2026-02-14T09:00:00Z


@pytest.fixture
def home(tmp_path):
    home = System(home=tmp_path / "home")
    said = [message("1", 1, mentions=["ada"]), message("1", 2, author="2", text="Tea?")]
    home.publish([join("1", mode="live"), *said, message("2", 3)])
    return home


def time(at):
    return Position("time", at)


@pytest.mark.parametrize(
    ("text", "start", "stop"),
    [
        ("beginning", START, None),
        ("-10", Position("last", 10), None),
        (":end", START, END),
        ("5:20", Position("offset", 5), Position("offset", 20)),
        ("@-1h:end", time(NOW - HOUR), END),
        ("@-48h:-23h60m", time(NOW - 48 * HOUR), time(NOW - 24 * HOUR)),
        ("@2026-02-14T09:00:00Z", time(NOW), None),
        ("@2026-02-14T10:00+01:00:1h", time(NOW), time(NOW + HOUR)),
        (f"s@{NOW}", time(NOW), None),
        (f"@{NOW // 1000}", time(NOW), None),
    ],
)
def test_offsets_are_read_as_kcat_and_rpk_write_them(text, start, stop):
    assert parse_span(text, NOW) == (start, stop)


@pytest.mark.parametrize("text", ["", "soon", "@", "1:2:3", "@-1y", "9" * 40, "@" + ":" * 9999])
def test_other_offsets_are_refused(text):
    with pytest.raises(InputError, match="not an offset"):
        parse_span(text, NOW)


def test_tap_filters_and_counts(home):
    (line,) = home.run("tap", "chat.events", "-e", "-k", "1", "-w", "text~TEA").records
    assert set(line) == {"topic", "key", "timestamp", "partition", "offset", "value"}
    assert (line["timestamp"], line["value"]["id"]) == (line["value"]["at"], "2")
    found = home.run("tap", "chat.*", "-n", "1", "-w", "attention!=direct", "-w", "message=2")
    assert [value["message"] for value in found.values("chat.attention")] == ["2"]
    home.run("tap", "chat.event").refused("Did you mean chat.events")


def test_tap_shows_any_record_on_a_terminal_as_plain_text(capsys):
    show = EntryPrinter(as_json=False, conditions=[])
    show(Entry("t", 0, 7, "k", NOW, b'{"at":1e999,"author":{"name":"\\u001b[2J[red]"}}'))
    show(Entry("t", 0, 8, "\x1b", NOW, b'{"at":5,"author":{"name":"\\u001b[2J[red]"}}'))
    show(Entry("t", 0, 9, "k", NOW, b"\xff\x1b"))
    shown = capsys.readouterr().out
    assert "2026-02-14 09:00:00Z t[0]@9 k" in shown
    assert "author.name=" in shown
    assert "\x1b" not in shown


def test_commands_work_beside_a_running_process(home, tmp_path):
    with open_runner(home.settings.home, None):
        home.publish([message("1", 4)])
        waiting = {row["topic"]: row["lag"] for row in home.run("lag", "--json").records}
        assert waiting["chat.events"] == 1
        assert [row["name"] for row in home.run("table", "needs", "-k", "1").records] == ["Ada"]
        export = home.run("state", "export", tmp_path / "state")
        assert (export.status, "in flight" in export.stderr) == (0, True)


def test_tapped_live_chat_is_fed_as_history(home, tmp_path):
    file, other = tmp_path / "tapped.jsonl", System(home=tmp_path / "other")
    file.write_text(home.run("tap", "*", "-e", "-k", "1").stdout)
    assert other.run("feed", file).status == 0
    assert other.values("chat.attention") == {"history:1": home.values("chat.attention")["1"]}
    assert other.table("chat.members")["history:1", "Ada"]["mode"] == "as"
    assert other.read("chat.intents")  # the closing tick woke it


def test_feed_takes_a_folder_and_the_order_of_dates(tmp_path):
    folder, home = tmp_path / "exports", System(home=tmp_path / "fed")
    folder.mkdir()
    (folder / "notes.json").write_text("{}")
    (folder / "Guild - general [2].csv").write_text(
        "AuthorID,Author,Date,Content,Attachments,Reactions\n1,bo,01/02/2026 10:00,hello,,\n"
    )
    run = home.run("feed", folder, "--dates", "day-first")
    assert (run.status, "notes.json" in run.stderr) == (0, True)
    ((noticed,),) = home.values("chat.attention").values()
    assert datetime.fromtimestamp(noticed["at"] / 1000, UTC).month == 2


def test_a_dead_letter_is_mended_and_fed_back(deploy, tmp_path):
    deployment, file, broken = deploy(partitions=1), tmp_path / "dead.jsonl", message("1", 1)
    broken._payload = broken.payload.replace(b'"text"', b'"txet"')
    deployment.publish([join("1"), broken])
    deployment.worker()
    deployment.drain()
    file.write_text(deployment.run("tap", "dead.letters", "-e").stdout)
    deployment.run("feed", file).refused(file, "mended", "text")
    file.write_text(file.read_text().replace("txet", "text"))
    assert deployment.run("feed", file).status == 0
    deployment.drain()
    assert [value["message"] for value in deployment.values("chat.attention")["1"]] == ["1"]


def test_a_file_with_one_bad_line_feeds_nothing(home, tmp_path):
    file, other = tmp_path / "tapped.jsonl", System(home=tmp_path / "other")
    file.write_text(home.run("tap", "chat.events", "-e").stdout + '{"topic": "chat.events"}\n')
    other.run("feed", file).refused(file, "line 5")
    assert other.read("chat.events") == []


def test_an_export_that_was_cut_short_imports_nothing(home, tmp_path):
    file, other = tmp_path / "state.jsonl", System(home=tmp_path / "other")
    home.run("state", "export", file)
    file.write_bytes(b"".join(file.read_bytes().splitlines(keepends=True)[:-1]))
    other.run("state", "import", file).refused(file, "cut short")
    assert other.ask(lambda backend: backend.dump()) == []


def test_the_topology_shows_the_real_wiring():
    drawn = quarkmind("topology", "--mermaid").stdout
    for processor in PROCESSORS:
        assert all(f"([{topic.name}]) --> {processor.name}" in drawn for topic in processor.reads)
    (chat, *_) = map(json.loads, quarkmind("topology", "--json").stdout.splitlines())
    assert "chat.needs" in chat["tables"]


def test_embedded_commands_never_import_faust(home):
    command = [sys.executable, "-X", "importtime", "-m", "quarkmind", "doctor"]
    done = subprocess.run([*command, "--home", home.settings.home], capture_output=True, cwd=ROOT)
    assert b"quarkmind.services.operate.doctor" in done.stderr
    assert b"faust" not in done.stderr
