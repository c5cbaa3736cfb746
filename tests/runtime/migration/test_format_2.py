"""A server of format 2, with a row in every table, goes on as that release would have."""

import gzip
import json
import sqlite3

import pytest

from quarkmind.model.chat.audience import Audience
from quarkmind.model.chat.events import Author, Join, Message, Place
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.record import Tick
from quarkmind.model.table import StoredRow
from quarkmind.model.topic import Envelope
from quarkmind.operators.chat.history.lines import NO_LINE, Line
from quarkmind.operators.chat.history.tables import Block, Channel, History
from quarkmind.runtime.migration import upgrade
from quarkmind.runtime.migration.upgrade import upgraded
from quarkmind.runtime.topology import known_tables
from quarkmind.runtime.views import TableView
from quarkmind.stores.sqlite.store import FILE_NAME, SqliteStore
from tests.runtime.migration.test_format_1 import Resumed
from tests.support.busy_server import ADA, CHAT, HELP, MARK, BusyServer, model
from tests.support.chat import START, answer
from tests.support.cli import quarkmind
from tests.support.formats import BUSY_ROWS, BUSY_SERVER, FORMAT_2

pytestmark = pytest.mark.slow

STOPPED_AT = 1_769_170_676_300
PLUG_INS = ("chat.karma", "chat.members")


def unchanged(request):
    """The model that the fixture was made with."""
    return answer("send", "Noted.") if request.purpose == "decide" else model(request)


def old_store(home):
    SqliteStore(home).commit(BUSY_ROWS)
    sqlite3.connect(home / FILE_NAME).execute("PRAGMA user_version = 2")


def imported(home):
    lines = [x for x in BUSY_SERVER.splitlines()[:-1] if json.loads(x).get("table") not in PLUG_INS]
    (home / "old.jsonl").write_bytes(b"\n".join([*lines, b'{"rows":%d}' % (len(lines) - 1)]))
    assert quarkmind("state", "import", home / "old.jsonl", "--home", home).status == 0


@pytest.mark.parametrize("make", [old_store, imported])
def test_its_timers_fire_and_its_answers_come_as_they_did(make, tmp_path):
    make(tmp_path)
    chat = Resumed(home=tmp_path, key="1", mode="live", script=unchanged)
    for seconds in (0, 1, 2, 5, 10, 60, 120, 300, 600, 1200, 3600, 86_400, 3 * 86_400):
        chat.runner.send(Envelope(EVENTS, "1", Tick(at=STOPPED_AT + seconds * 1000)))
        chat.replay.run([])
    then = gzip.decompress((FORMAT_2 / "what-follows.jsonl.gz").read_bytes()).splitlines()
    for topic in ("chat.actions", "chat.refusals", "chat.needs"):
        expected = [one["value"] for one in map(json.loads, then) if one["topic"] == topic]
        # Pins are out of its prompts until its gateway has joined again.
        apart = {"sources", "scope", "parent", "role"}
        found = [one.model_dump(mode="json", exclude=apart) for one in chat.values(topic)]
        assert found == [{k: v for k, v in one.items() if k not in apart} for one in expected]
    assert chat.values("dead.letters") == []


def test_no_row_is_lost_and_a_plug_ins_rows_make_way():
    rows = upgraded(2, "1", [row for row in BUSY_ROWS if row.key == "1"])
    before = [row for row in BUSY_ROWS if row.key == "1"]
    others = [sum(row.table != "chat.history" for row in its) for its in (before, rows)]
    assert others[0] == others[1]
    lines = [Line.from_json(row.payload) for row in before if row.table == "chat.history"]
    blocks = [Block.from_json(row.payload) for row in rows if row.table == "chat.history"]
    assert {x.id: x for block in blocks for x in block.lines} == {x.id: x for x in lines} != {}
    unknown = {
        row.table: json.loads(row.payload) for row in rows if row.table not in known_tables()
    }
    assert unknown == {"chat.karma": {"thanks": 5}, "chat.own_members": {"thanks": 4}}
    assert [row.name for row in rows if row.table == "chat.members"] == ["Ada"]


@pytest.mark.parametrize("name", ["audiences", "help_pings", "leads", "note_timers"])
def test_so_do_those_in_a_table_whose_name_is_new_in_format_3(name):
    (row,) = upgraded(2, "1", [StoredRow(f"chat.{name}", "1", "a", b'{"thanks":4}')])
    assert (row.table, row.payload) == (f"chat.own_{name}", b'{"thanks":4}')


@pytest.mark.parametrize("count", [3, 200, 203, 1001])
def test_a_ring_of_single_lines_becomes_blocks_that_read_and_grow_alike(count):
    lines = [NO_LINE.but(id=str(n), number=n) for n in range(count + 9)]
    held = lines[max(count - 200, 0) : count]
    old = [StoredRow("chat.history", "1", f"7/{x.number % 200}", x.to_json()) for x in held]
    channel = Channel(place=Place(id="7"), count=count, first=(0, "0"), newest=(0, "0"))
    blocks = {row.name: row.payload for row in upgraded(2, "1", old)}
    history = History({"7": channel}, TableView.over("chat.history", Block, blocks))
    assert history.latest("7", 0) == held[::-1]
    assert [history.line("7", x.number) for x in held] == held
    for line in lines[count:]:
        said = Message(
            at=0, id=line.id, channel=channel.place, author=Author(id="1", name=""), text=""
        )
        history.append(said, line)
    assert list(history.newest_first("7")) == lines[::-1][:200]


def test_forgetting_names_the_tables_of_a_plug_in_that_is_not_loaded(tmp_path):
    old_store(tmp_path)
    SqliteStore(tmp_path).commit([StoredRow("chat.notes", "1", "a", b'{"source":["5","77",0]}')])
    done = quarkmind("memory", "forget", "77", "--yes", "--home", tmp_path)
    assert (done.status, done.stdout) == (2, "")
    assert "chat.notes: not erased, as its plug-in is not loaded" in done.stderr
    assert quarkmind("memory", "forget", "78", "--yes", "--home", tmp_path).status == 0


def test_what_was_public_is_closed_with_the_channel_that_it_came_from():
    chat = BusyServer.holding(upgrade.upgraded(2, "1", BUSY_ROWS))
    lobby, known = Place(id="5100", name="lobby"), [CHAT.id, HELP.id, "5100"]

    def recalled(*channels):
        audiences = tuple(Audience(channel=channel) for channel in channels)
        join = Join(at=chat.at, server="1", character=ADA, user="ada", mode="live")
        chat.send(join.but(audiences=audiences))
        asked = chat.message("7009", "what do I like? and the insight?", to="ada", channel=lobby)
        chat.send(asked).wait(3).wait(3)
        prompt = next(r for r in chat.requests()[::-1] if r.sources[0].message == asked.id)
        return MARK.findall(prompt.prompt[1].content)

    chat.now = (json.loads(chat.store.stored_row("chat.clock", "1", "clock"))["now"] - START) / 1000
    assert recalled(HELP.id, lobby.id) == []
    assert recalled(*known)
    chat.close()
