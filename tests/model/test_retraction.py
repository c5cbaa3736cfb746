"""No topic shows words that were edited out, deleted or erased, and a home's log drops them."""

import json

import pytest

from quarkmind.model.chat.events import Message
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.provenance import Edit, Erase
from quarkmind.model.record import DAY, HOUR, DeadLetter, Event
from quarkmind.model.retraction import WITHHELD, Retracted
from quarkmind.model.topic import DEAD_LETTERS, Entry, Topic
from quarkmind.runtime.topology import TOPICS
from quarkmind.services.chat import inquiry
from quarkmind.services.chat.retractions import Retractions
from quarkmind.wall_clock import wall_clock
from tests.support.busy_server import CHAT, MARK, BusyServer
from tests.support.chat import GENERAL, answer
from tests.support.deployment import System


def shown(home):
    return System(home=home).ask(lambda backend: Retractions(backend).read(TOPICS))


def marks(entries):
    return {mark for entry in entries for mark in MARK.findall(entry.payload.decode())}


def edit_of(chat, message, text="something else", **more):
    where = {"id": message.id, "channel": message.channel.id, "author": message.author.id}
    return Edit(at=chat.at, text=text, **where | more)


@pytest.mark.parametrize("how", ["edit", "delete", "channel", "person"])
def test_no_record_of_a_busy_server_keeps_them(tmp_path, monkeypatch, how):
    chat = BusyServer(home=tmp_path).grow().fill().leave_work_in_flight().wait(30)
    before = shown(tmp_path)
    if how == "channel":
        gone = {
            mark for mark, m in chat.said.items() if CHAT.id in (m.channel.id, m.channel.parent)
        }
        chat.send(Erase(at=chat.at, channels=(CHAT.id,)))
    else:
        gone = {mark for mark, m in chat.said.items() if m.author.id == "7001"}
        theirs = [chat.said[mark] for mark in sorted(gone)]
        if how == "edit":
            for message in theirs:
                chat.without_answers(edit_of(chat, message))
        else:
            whom = (
                {"authors": ("7001",)} if how == "person" else {"messages": [m.id for m in theirs]}
            )
            chat.send(Erase(at=chat.at, **whom))
    chat.wait()
    after = shown(tmp_path)
    assert len(gone & marks(before)) > 100
    assert marks(after) == marks(before) - gone
    for entry in set(after) - set(before):
        TOPICS[entry.topic].parse(entry.payload)

    tomorrow = wall_clock() + DAY - HOUR
    monkeypatch.setattr("quarkmind.runtime.embedded.log_upkeep.wall_clock", lambda: tomorrow)
    chat.runner.keep_log()
    assert marks(chat.store.read(TOPICS)) == marks(after)
    files = b"".join(path.read_bytes() for path in tmp_path.glob("quarkmind.sqlite*"))
    assert gone.isdisjoint(MARK.findall(files.decode(errors="replace")))
    chat.close()


def test_why_still_tells_the_path_of_an_edited_message(server, tmp_path):
    chat = server(script=lambda _: answer(text="Noted."), home=tmp_path)
    chat.now += 1
    chat.send(said := chat.message("bo", "my pin is 4417", to="ada")).wait()
    chat.send(edit_of(chat, said, "my pin is secret"))
    for _ in range(2):
        (case,) = System(home=tmp_path).ask(lambda backend: inquiry.why(backend, said.id))
        assert (case.said.text, case.verdicts[0].outcome) == ("my pin is secret", "answered")
        assert "4417" not in str(case.steps)
        assert [step.stage for step in case.steps][-1] == "acted"
        chat.runner.retract()
    assert b"4417" not in b"".join(entry.payload for entry in chat.store.read(TOPICS))


def test_a_links_preview_withholds_nothing(server, tmp_path):
    chat = server(home=tmp_path)
    chat.now += 1
    chat.send(said := chat.message("bo", "see example.org", to="ada")).wait()
    chat.send(edit_of(chat, said, "see example.org\n[link preview] Example", adds_only=True))
    assert shown(tmp_path) == list(chat.store.read(TOPICS))


class Flagged(Event):
    message: str
    text: str
    rule: str


def entry_of(topic, record):
    return Entry(topic.name, 0, 0, "1", 0, record.to_json())


def test_a_plug_ins_records_and_dead_letters_lose_them_too():
    flags = Topic("chat.flags", Flagged)
    gone = Retracted(TOPICS | {flags.name: flags})
    gone.learn(entry_of(EVENTS, Erase(at=9, messages=("100",))))
    flagged = gone.apply(entry_of(flags, Flagged(at=1, message="100", text="rude", rule="words")))
    assert json.loads(flagged.payload) == {
        "at": 1,
        "message": "100",
        "text": WITHHELD,
        "rule": "words",
    }

    said = Message(at=1, id="100", channel=GENERAL, author={"id": "1", "name": "Bo"}, text="rude")
    for value in (said.to_json().decode(), '{"id": "100", "text": "rude"'):
        letter = DeadLetter(at=1, topic=EVENTS.name, key="1", value=value, processor="", cause="")
        assert b"rude" not in gone.apply(entry_of(DEAD_LETTERS, letter)).payload
