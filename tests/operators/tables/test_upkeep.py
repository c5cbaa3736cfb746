"""Erasure, edits, deletion, rewind and disclosure reach every table, whichever tables there are.

Nothing here names a table. A new one fails the first test until `BusyServer`'s traffic fills it,
and the others until its rules are right.
"""

import json
import re
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quarkmind.model.chat.events import Leave
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.durable import Panes
from quarkmind.model.provenance import Edit, Erase, Rewind
from quarkmind.model.record import DAY, FOREVER
from quarkmind.model.topic import Envelope
from quarkmind.operators.tables.disclosure import disclose
from quarkmind.operators.tables.rules import Exempt, Times
from quarkmind.operators.tables.tombstones import Tombstones
from quarkmind.runtime.state import State
from quarkmind.streams.installed import PROCESSORS
from tests.support.busy_server import CHAT, HELP, MARK, PEOPLE, THREAD, BusyServer
from tests.support.chat import START

pytestmark = pytest.mark.slow

OF_CHAT = [processor for processor in PROCESSORS if processor.name != "game"]
DECLARED = {table.name: table for processor in OF_CHAT for table, _ in processor.all_tables}
MAY_KEEP_IDS = {
    table.name
    for processor in OF_CHAT
    for field, table in processor.all_tables.declared.items()
    if processor.all_tables.owners[field] is Tombstones
    or any(isinstance(rule, Exempt) for rule in table.rules)
}


@cache
def filled():
    chat = BusyServer().grow().fill().leave_work_in_flight()
    return chat.rows(), chat.said, chat.now


def busy():
    """A copy of the one server, as a restart would find it."""
    rows, said, now = filled()
    chat = BusyServer.holding(rows)
    chat.said, chat.now = said, now
    return chat


def holding(chat, pattern, but=()):
    """The tables in which it is found."""
    found = re.compile(pattern).search
    rows = (row for row in chat.rows() if row.table not in but)
    return {row.table for row in rows if found(f'"{row.name}" {row.payload.decode()}')}


def tables_of(processor, chat):
    state = State(processor.row_types)
    state.load(chat.key, chat.store.stored(processor.row_types, chat.key))
    state.select(chat.key)
    return processor.over(state.views)


def marks(chat, which):
    return "|".join(mark for mark, message in chat.said.items() if which(message))


def test_the_traffic_fills_every_table():
    assert {row.table for row in filled()[0]} == DECLARED.keys()


@pytest.mark.parametrize("person", PEOPLE)
def test_an_erased_person_leaves_no_trace_and_is_told_of_all_until_then(person):
    chat = busy()
    words = marks(chat, lambda message: message.author.id == person)
    trace = rf'{words}|"{PEOPLE[person]}"'

    def disclosed():
        stores = [tables_of(processor, chat) for processor in OF_CHAT]
        return disclose(stores, person, [CHAT.id, HELP.id, THREAD.id])

    shown = " ".join(one.text for one in disclosed())
    quoting = (*MAY_KEEP_IDS, *holding(chat, '"prompt"|"observation"'))  # listed, and not shown
    held = " ".join(row.payload.decode() for row in chat.rows() if row.table not in quoting)
    assert set(re.findall(words, held)) <= set(MARK.findall(shown))

    chat.without_answers(Erase(at=chat.at, authors=[person]))
    assert holding(chat, trace) == set()
    assert holding(chat, rf"(?<![\d.]){person}(?!\d)", but=MAY_KEEP_IDS) == set()
    assert disclosed() == []
    assert holding(chat, MARK.pattern)  # the others' words stay
    assert (holding(chat.wait(3600), trace), chat.values("dead.letters")) == (set(), [])


@given(st.data())
@settings(max_examples=25)
def test_no_run_of_edits_and_deletions_leaves_a_trace(data):
    chat, gone = busy(), []
    by_table = {}  # so that the few messages of a small table are drawn as often as the many
    for row in chat.rows():
        by_table.setdefault(row.table, set()).update(MARK.findall(row.payload.decode()))
    a_mark = st.one_of(st.sampled_from(sorted(its)) for its in by_table.values() if its)
    for mark, edits in data.draw(
        st.lists(st.tuples(a_mark, st.booleans()), min_size=3, max_size=8)
    ):
        said = chat.said[mark]
        edit = Edit(
            at=chat.at, id=said.id, channel=said.channel.id, author=said.author.id, text="x"
        )
        chat.without_answers(edit if edits else Erase(at=chat.at, messages=[said.id]))
        gone.append(mark)
    chat.wait(3600)  # an edit leaves a model call in flight to end
    assert (holding(chat, "|".join(gone)), chat.values("dead.letters")) == (set(), [])


@pytest.mark.parametrize("deleted", [(CHAT, THREAD), (THREAD,), (HELP,)], ids=lambda p: p[0].name)
def test_a_deleted_channel_leaves_no_trace(deleted):
    chat = busy()
    chat.without_answers(Erase(at=chat.at, channels=[deleted[0].id]))
    ids = "|".join(place.id for place in deleted)
    assert holding(chat.wait(3600), marks(chat, lambda said: said.channel in deleted)) == set()
    assert [row[:3] for row in chat.rows() if re.search(rf"\b({ids})\b", row.name)] == []
    assert holding(chat, rf'"({ids})"', but=MAY_KEEP_IDS) == set()
    assert (bool(holding(chat, MARK.pattern)), chat.values("dead.letters")) == (True, [])


def times_in(value):
    if isinstance(value, dict):
        days = [int(name) * DAY for name in value if name.isdecimal()]
        return [*times_in(days), *times_in([*value.values()])]
    if isinstance(value, list):
        return [time for part in value for time in times_in(part)]
    return [value] if type(value) is int and START <= value < 2 * START < FOREVER else []


@pytest.mark.parametrize("days", [1, 17, 400])
def test_a_rewound_clock_leaves_no_time_in_the_future_but_what_is_due(days):
    chat = busy()
    wrong, now = chat.at, chat.at - days * DAY
    ahead = {(row.table, row.name): times_in(json.loads(row.payload)) for row in chat.rows()}
    chat.runner.send(Envelope(EVENTS, chat.key, Rewind(at=now, by=wrong - now)))
    chat.runner.drain()
    chat.runner.commit()
    assert chat.values("dead.letters") == []
    reached = [p.name for p in OF_CHAT if Rewind in (*p.handed, *p.reads[0].kinds)]
    for row in chat.rows():
        rules = DECLARED[row.table].rules
        if row.table.partition(".")[0] in reached:
            latest = max(times_in(json.loads(row.payload)), default=0)
            before = max(ahead[row.table, row.name], default=0)
            if any(isinstance(rule, Times) and rule.calendar for rule in rules):
                assert latest == before
            elif issubclass(DECLARED[row.table].row_type, Panes):
                assert latest <= (now // DAY + 1) * DAY, row[:3]
            else:
                assert latest <= now + max(before - wrong, 0), row[:3]


def test_a_server_that_expires_leaves_no_row():
    chat = busy().wait(3600)
    chat.send(Leave(at=chat.at, character="Ada")).wait(31 * 86_400)
    assert [row[:3] for row in chat.rows() if row.key == chat.key] == []
    assert holding(chat, MARK.pattern) == set()
