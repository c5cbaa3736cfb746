"""A plug-in's tables, declared through the public API."""

from dataclasses import dataclass, make_dataclass
from typing import Annotated

import pytest
from reactivex import compose

from quarkmind import api
from quarkmind.operators.chat.history.tables import LINES_PER_CHANNEL
from tests.support.busy_server import CHAT, HELP
from tests.support.chat import START

KEY = "history:1"


class Note(api.Record):
    source: api.Source
    channel: str
    text: str


@dataclass(frozen=True)
class Notes:
    notes: Annotated[
        api.Table[Note], api.Words(text="text"), api.InPlace(of=lambda note: note.channel)
    ]
    counts: Annotated[api.Table[api.Tick], api.About()]


def take_notes(tables: Notes):
    def note(message):
        tables.notes[message.id] = Note(
            source=message.source, channel=message.channel.id, text=message.text
        )
        tables.counts[message.author.id] = api.Tick(at=message.at)

    return api.before(api.Message, note)


def said(number, who, channel=CHAT, **more):
    author = api.Author(id=who, name=who)
    return api.Message(
        at=START + number,
        id=str(number),
        channel=channel,
        author=author,
        text=f"text {number}",
        **more,
    )


def with_table(hint, row_of=None):
    def keep(tables):
        return api.before(api.Message, lambda one: tables.mine.update({one.id: row_of(one)}))

    return api.CHAT.with_operator(keep, tables=make_dataclass("T", [("mine", hint)]), first=True)


@pytest.mark.parametrize(
    "processor",
    [
        api.CHAT.with_operator(take_notes, first=True),
        api.Processor("own", [take_notes], reads=(api.EVENTS,)),
        api.Processor(
            "own", lambda r, tables: r.pipe(take_notes(tables)), Notes, (api.EVENTS,), {}
        ),
    ],
    ids=["in chat", "a list", "a function"],
)
def test_its_rows_follow_edits_erasures_and_deleted_channels(processor):
    with api.Driver(processor) as driver:
        driver.send(
            api.EVENTS,
            KEY,
            said(1, "bo"),
            said(2, "bo"),
            said(3, "cy"),
            said(4, "di", HELP),
            said(5, "di"),
        )
        driver.send(
            api.EVENTS,
            KEY,
            api.Edit(at=START + 9, id="1", channel=CHAT.id, author="bo", text="changed"),
            api.Erase(at=START + 9, messages=["2"], authors=["cy"], channels=[HELP.id]),
        )
        notes = driver.rows(f"{processor.name}.notes", KEY)
        assert {name: note.text for name, note in notes.items()} == {"1": "changed", "5": "text 5"}
        assert [*driver.rows(f"{processor.name}.counts", KEY)] == ["bo", "di"]


def test_messages_that_a_durable_operator_holds_are_erased_with_no_rule():
    @dataclass
    class Tables:
        gathered: api.Table[api.Burst[api.Message]]

    def gather(tables: Tables):
        held = api.debounce(api.Message, tables.gathered, quiet=api.HOUR, longest=api.HOUR)
        return compose(held, api.on(api.Batch, lambda batch: batch.items))

    with api.Driver(api.CHAT.with_operator(gather, first=True)) as driver:
        driver.send(
            api.EVENTS, KEY, said(1, "bo"), said(2, "cy"), api.Erase(at=START + 9, authors=["bo"])
        )
        assert [one.id for one in driver.rows("chat.gathered", KEY)["all"].items] == ["2"]
        driver.send(api.EVENTS, KEY, api.Erase(at=START + 9, messages=["2"]))
        assert driver.rows("chat.gathered", KEY) == {}


@pytest.mark.parametrize("row", [Note, api.Message, api.Observation, api.Windows[tuple[Note, ...]]])
def test_rows_with_sources_and_no_rule_fail_the_wiring_check(row):
    with pytest.raises(api.WiringError, match=r"chat\.mine: its rows hold people's words"):
        with_table(api.Table[row])
    with_table(Annotated[api.Table[row], api.Exempt("a test")]).check()


@pytest.mark.parametrize(
    ("hint", "problem"),
    [
        (Annotated[api.Table[Note], api.Words(text="txet")], "no field txet"),
        (Annotated[api.Table[Note], api.Words(within="parts")], "no field parts"),
        (Annotated[api.Table[api.Tick], api.Words()], "give it `within` or `of`"),
        (Annotated[api.Table[api.Burst[Note]], api.Words(text="items.text")], "as `within`"),
        (Annotated[api.Table[Note], api.Words], "with its parentheses"),
        (Annotated[api.Table[api.Tick], api.Times(past=("wen",))], "no field wen"),
    ],
)
def test_a_rule_that_does_not_fit_its_rows_is_refused(hint, problem):
    with pytest.raises(api.WiringError, match=problem):
        with_table(hint)


def test_a_promise_of_erasure_is_refused_where_no_erasure_comes():
    def on_frames(tables: Notes):
        return api.before(api.Frame, lambda _: None)

    with pytest.raises(api.WiringError, match="no erasure comes to game"):
        api.Driver(api.GAME.with_operator(on_frames, first=True))


def test_two_operators_share_a_dataclass_and_no_other_may_take_its_names():
    twice = api.CHAT.with_operator(take_notes, first=True).with_operator(take_notes, first=True)
    assert [name for name in twice.row_types if name.endswith(".notes")] == ["chat.notes"]
    with pytest.raises(api.WiringError, match="has a table named notes already"):
        twice.with_operator(
            take_notes, tables=make_dataclass("Other", [("notes", api.Table[api.Tick])])
        )


class Numbered(api.Record):
    message: int
    user: int
    source: api.Source | None = None


def as_source(row):
    return api.Source(str(row.message), str(row.user), 0)


@pytest.mark.parametrize(
    ("hint", "row_of", "left"),
    [
        (
            Annotated[api.Table[Numbered], api.Words(of=as_source)],
            lambda one: Numbered(message=int(one.id), user=int(one.author.id)),
            ["2"],
        ),
        (
            Annotated[api.Table[Numbered], api.Words()],
            lambda one: Numbered(message=0, user=0, source=one.source if one.id == "1" else None),
            ["2"],
        ),
        (
            api.Table[api.Burst[api.Message | api.Tick]],
            lambda one: api.Burst[api.Message | api.Tick](since=0, items=(one, api.Tick(at=0))),
            ["1", "2"],
        ),
    ],
    ids=["ids as numbers", "no source", "mixed items"],
)
def test_odd_rows_are_erased_and_stop_no_erasure(hint, row_of, left):
    with api.Driver(with_table(hint, row_of)) as driver:
        driver.send(api.EVENTS, KEY, said(1, "7"), said(2, "8"))
        driver.send(api.EVENTS, KEY, api.Erase(at=START + 9, authors=["7"]))
        assert [*driver.rows("chat.mine", KEY)] == left
        assert "text 1" not in f"{driver.rows('chat.history', KEY)}{driver.rows('chat.mine', KEY)}"


class Nudge(api.Due):
    source: api.Source
    channel: str
    text: str


def as_note(one, kind=Note):
    return kind(source=one.source, channel=one.channel.id, text=one.text)


@pytest.mark.parametrize(
    ("hint", "row_of"),
    [
        (Annotated[api.Table[Note], api.Words(text="text")], as_note),
        (api.Table[api.Pending[api.Message]], lambda one: api.Pending[api.Message](request=one)),
        (api.Table[api.Timer[Nudge]], lambda one: api.Timer[Nudge](payload=as_note(one, Nudge))),
        (
            Annotated[
                api.Table[api.Message],
                api.Words(text="text"),
                api.InPlace(of=lambda one: one.channel),
            ],
            lambda one: one,
        ),
    ],
    ids=["a channel field", "a request", "a timer", "a place"],
)
def test_a_deleted_channel_takes_rows_that_are_older_than_history(hint, row_of):
    thread = api.Place(id="thread", kind="thread", parent=CHAT.id)
    with api.Driver(with_table(hint, row_of)) as driver:
        driver.send(api.EVENTS, KEY, *(said(n, "bo") for n in range(LINES_PER_CHANNEL + 5)))
        driver.send(api.EVENTS, KEY, said(900, "bo", thread), said(901, "bo", HELP))
        edit = api.Edit(at=START + 999, id="901", channel=HELP.id, author="bo", text="changed")
        driver.send(api.EVENTS, KEY, edit, api.Erase(at=START + 999, channels=[CHAT.id]))
        ((name, row),) = driver.rows("chat.mine", KEY).items()
        assert name == "901"
        assert b'"changed"' in row.to_json()


@pytest.mark.parametrize(
    ("rule", "problem"),
    [(api.About(of=lambda row: row.usr), "usr"), (api.Words(of=lambda _: "7"), "give a Source")],
)
def test_a_row_that_its_rule_cannot_read_is_refused_when_it_is_written(rule, problem):
    hint = Annotated[api.Table[api.Tick], rule]
    with api.Driver(with_table(hint, lambda _: api.Tick(at=0))) as driver:
        with pytest.raises(Exception, match=rf"chat\.mine: a rule cannot read .*{problem}"):
            driver.send(api.EVENTS, KEY, said(1, "7"))
        driver.send(api.EVENTS, KEY, api.Erase(at=START + 9, authors=["7"]))
