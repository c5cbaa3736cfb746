"""`chat find` and `chat why`: what is found, what is said of it, and what is never shown."""

import pytest

from quarkmind.model.chat.events import Place
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.provenance import Edit, Erase
from quarkmind.model.record import MINUTE, Tick
from quarkmind.model.topic import Envelope
from quarkmind.services.chat import inquiry
from quarkmind.services.chat.messages import Wanted
from quarkmind.services.operate.conditions import Condition
from quarkmind.stores.sqlite.store import SqliteStore
from tests.support.chat import START
from tests.support.cli import quarkmind
from tests.support.deployment import System
from tests.support.needs import ROOT
from tests.support.traffic import join, message

KEY, LATER = "history:1", START + MINUTE


class Home(System):
    def find(self, words="", person=""):
        cases = self.ask(lambda backend: inquiry.find(backend, Wanted(words, person), None, 20))
        return [case.said.text for case in cases]

    def why(self, message):
        (case,) = self.ask(lambda backend: inquiry.why(backend, message))
        return case

    def leave_waiting(self, envelope):
        store = SqliteStore(self.fields["home"])
        store.commit([], [(store.end_offset(), envelope)])
        store.close()


@pytest.fixture
def home(tmp_path):
    home = Home(home=tmp_path)
    home.publish(
        [
            join(KEY, never_in=["staff"]),
            message(KEY, 1, text='my "secret" Straße'),
            message(KEY, 2, author="2", text="what did they say?", mentions=["ada"]),
            message(KEY, 3, author="2", text="tea", channel=Place(id="11", name="staff")),
            Envelope(EVENTS, KEY, Tick(at=LATER)),
        ]
    )
    return home


@pytest.mark.parametrize(
    ("words", "person"),
    [
        ("STRASSE my", ""),
        ('"secret"', ""),
        ("", "@USER1"),
        ("", "1"),
        ("user1 secret", ""),
        ("“straße my”", ""),
        ("' secret ' Straße?", ""),
        ("", '"user1"'),
    ],
)
def test_a_message_is_found_by_its_words_or_its_person(home, words, person):
    assert home.find(words, person) == ['my "secret" Straße']
    assert home.find(words, "user3") == []


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("https://example.com/a?b=1", True),
        ("<https://example.com/a?b=1>,", True),
        ("don't", True),
        ("https://discord.com/channels/1/10/9", True),
        ("why not <https://discord.com/channels/1/10/9>?", True),
        ("https://example.com/other", False),
    ],
)
def test_a_query_may_hold_a_link(home, words, found):
    home.publish(
        [message(KEY, 9, text=(text := "I don’t get https://example.com/a?b=1"), at=LATER)]
    )
    assert home.find(words) == [text] * found


def test_every_message_of_the_demo_has_a_final_verdict_and_a_path_of_its_own(tmp_path):
    quarkmind("chat", "replay", ROOT / "quarkmind/samples/workshop.json", "--home", tmp_path)
    cases = {str(n): Home(home=tmp_path).why(str(n)) for n in range(1001, 1032)}
    for case in cases.values():
        ((_, outcome, _),) = case.verdicts
        assert (outcome, case.steps[-1].stage) in {
            ("answered", "acted"),
            ("silent", "stayed silent"),
        }
        assert case.said.server == "Synthetic sample"
    assert cases["1004"].verdicts[0].cause.startswith("it chose not to answer")
    assert [step.stage for step in cases["1023"].steps] == ["heard", "stayed silent"]


def test_a_question_that_is_left_to_people_is_waiting(home):
    asked = message(KEY, 9, text="how do I clear the cache?", at=LATER)
    home.publish([join(KEY, help_in=["10"]), asked])
    case = home.why("9")
    assert case.verdicts[0][1:] == ("waiting", "the help desk leaves it to people for now")
    assert case.steps[-1].stage == "waits"


def test_a_message_that_was_deleted_before_its_decision_waits_no_longer(home):
    home.publish([Envelope(EVENTS, KEY, Erase(at=LATER, messages=["2"]))])
    assert home.why("2").verdicts[0][1:] == (
        "unknown",
        "it was deleted, or its author was forgotten",
    )


def test_an_edited_message_is_found_by_its_new_words_only(home):
    edit = Edit(at=LATER, id="1", channel="10", author="1", text="public")
    home.publish([Envelope(EVENTS, KEY, edit)])
    assert (home.find("secret"), home.find("public")) == ([], ["public"])


def test_each_silence_has_its_own_cause(home):
    home.leave_waiting(message(KEY, 4, at=LATER))
    verdicts = {n: home.why(n).verdicts[0] for n in "1234"}
    assert [one.outcome for one in verdicts.values()] == ["silent", "waiting", "silent", "waiting"]
    assert "its decision is still to come" in verdicts["2"].cause
    assert "waits for the chat processor" in verdicts["4"].cause
    assert verdicts["1"].cause.startswith("it heard this")
    assert "#staff is listed in never_in" in verdicts["3"].cause
    with pytest.raises(inquiry.NoRecord):
        home.why("5")


@pytest.mark.parametrize("what", [{"authors": ["1"]}, {"messages": ["1"]}])
@pytest.mark.parametrize("how", [Home.leave_waiting, lambda home, one: home.publish([one])])
def test_erased_words_are_not_shown_even_while_the_erasure_waits(home, what, how):
    assert "secret" in str(home.why("2").steps)
    how(home, Envelope(EVENTS, KEY, Erase(at=LATER, **what)))
    assert home.find() == ["tea", "what did they say?"]
    assert home.find("secret") == home.find(person="user1") == []
    assert "secret" not in str(home.why("2").steps)


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("TEA green", True), ("coffee", False), ("text", False), ("author=ann", True),
        ("name=Ann", True), ("channel=#general", True), ("author!=Ann", False),
        ("author=An", False),
    ],
)  # fmt: skip
def test_a_filter_takes_plain_words_and_names(text, holds):
    author, channel = {"id": "1", "name": "Ann"}, {"id": "10", "name": "general"}
    assert Condition(text)({"author": author, "channel": channel, "text": "green tea"}) == holds
