"""`ask_model`, in processors of a builder's own and in the built-in ones."""

from dataclasses import dataclass
from typing import Literal

import pytest
from reactivex import compose
from reactivex import operators as ops

from quarkmind import api
from quarkmind.model.llm import ModelReply
from quarkmind.model.provenance import Erase
from quarkmind.runtime.embedded.runner import EmbeddedRunner
from quarkmind.stores.sqlite.store import SqliteStore
from quarkmind.streams.installed import installed_with
from tests.support.traffic import join, message


class Ticket(api.Event):
    text: str


class Verdict(api.Record):
    urgency: Literal["low", "high"]
    note: str = ""


class Said(api.Event):
    text: str
    outcome: str


TICKETS, SAID = api.Topic("tickets", Ticket), api.Topic("said", Said)


def say(answered):
    outcome = answered.answer.urgency if answered.answer else answered.failure.kind
    assert (answered.answer is None) != (answered.failure is None)
    yield Said(at=answered.record.at, text=answered.record.text[:20], outcome=outcome)


def asking(kind, table):
    return api.ask_model(kind, table, prompt=lambda one: one.text, answer=Verdict)


@dataclass(frozen=True)
class TicketTables:
    tickets: api.Table[api.Pending[Ticket]]


@dataclass(frozen=True)
class MessageTables:
    asked: api.Table[api.Pending[api.Message]]


def triage(tables: TicketTables):
    return compose(asking(Ticket, tables.tickets), api.on(api.Answered, say))


def screen(tables: MessageTables):
    return compose(asking(api.Message, tables.asked), api.on(api.Answered, say))


def processor(name="triage", pipeline=(triage,), **more):
    return api.Processor(name, pipeline, reads=(TICKETS,), writes={Said: SAID}, **more)


def outcomes(driver):
    return [said.outcome for said in driver.records("said")]


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ({"urgency": "high"}, "high"),
        ('<think>hm</think> ```json\n{"urgency": "low"}```', "low"),
        ({"urgency": "dire"}, "malformed"),
        ("No idea.", "malformed"),
        (api.Failure(kind="budget", detail="spent"), "budget"),
        (None, "unusable"),
    ],
)
def test_each_record_gets_one_answer_or_one_failure(reply, outcome):
    with api.Driver(processor(), model=lambda _: reply) as driver:
        driver.send(TICKETS, "k", Ticket(at=1, text="help"))
        assert outcomes(driver) == [outcome]
        assert driver.rows("triage.tickets", "k") == {}


def test_the_request_has_the_prompt_a_strict_schema_and_the_processors_account():
    with api.Driver(processor()) as driver:
        driver.send(TICKETS, "k", Ticket(at=1, text="help"))
        (request,) = driver.records("llm.requests")
    assert ([part.content for part in request.prompt], request.account) == (["help"], "triage")
    assert request.answer_schema["required"] == ["urgency", "note"]
    assert request.answer_schema["additionalProperties"] is False
    assert "default" not in str(request.answer_schema)


def waiting(*processors):
    """A runner whose requests nobody answers."""
    return EmbeddedRunner(installed_with(*processors), SqliteStore(None))


def test_equal_records_and_two_processors_share_no_request():
    runner = waiting(processor(), processor("second"))
    for _ in range(3):
        runner.send(api.Envelope(TICKETS, "k", Ticket(at=1, text="help")))
    runner.drain()
    runner.commit()
    assert len(list(runner.store.stored(["pool.pending"]))) == 6


def test_a_prompt_too_long_for_a_record_fails_at_once():
    with api.Driver(processor(), model=lambda _: {"urgency": "low"}) as driver:
        driver.send(TICKETS, "k", Ticket(at=1, text="x" * 600_000))
        assert (outcomes(driver), driver.records("llm.requests")) == (["refused"], [])


def test_placed_first_in_chat_it_leaves_the_character_its_own_answers():
    def script(request):
        return {"urgency": "low"} if request.purpose == "ask" else {"action": "send", "text": "Hi."}

    chat = api.CHAT.with_operator(screen, writes={Said: SAID}, first=True)
    with api.Driver(chat, model=script) as driver:
        asked = message("s", 1, mentions=["ada"])
        driver.run(
            [join("s"), asked, api.Envelope(api.EVENTS, "s", api.Tick(at=asked.value.at + 9000))]
        )
        assert outcomes(driver)[0] == "low"
        assert [action.text for action in driver.records("chat.actions")] == ["Hi."]


def test_an_erasure_reaches_the_row_and_the_pools_request():
    runner = waiting(api.Processor("own", [screen], reads=(api.EVENTS,), writes={Said: SAID}))
    said, counts = message("s", 1), []
    erase = Erase(at=said.value.at, authors=(said.value.author.id,))
    for sent in ([join("s"), said], [api.Envelope(api.EVENTS, "s", erase)]):
        for envelope in sent:
            runner.send(envelope)
        runner.drain()
        runner.commit()
        rows = runner.store.stored(["own.asked", "pool.pending"])
        counts.append(sum(row.name.startswith("own.") for row in rows))
    assert counts == [2, 0]


def test_a_filter_that_would_drop_the_request_is_an_error():
    def pipeline(records, tables):
        only_answers = ops.filter(lambda one: isinstance(one, api.Answered))
        return records.pipe(asking(Ticket, tables.tickets), only_answers)

    with (
        api.Driver(processor(pipeline=pipeline, tables=TicketTables)) as driver,
        pytest.raises(api.QuarkMindError, match="dropped its request"),
    ):
        driver.send(TICKETS, "k", Ticket(at=1, text="help"))


def test_it_is_refused_where_no_reply_could_reach_it():
    def inside(tables: TicketTables):
        return api.branch(Ticket, asking(Ticket, tables.tickets))

    with pytest.raises(api.WiringError, match="outside `branch`"):
        api.Driver(processor(pipeline=[inside]))


def test_each_processor_takes_only_its_own_replies():
    seen = []
    second = processor("second").with_operator(lambda _: api.before(object, seen.append))
    with api.Driver(processor(), second, model=lambda _: {"urgency": "low"}) as driver:
        driver.send(TICKETS, "k", Ticket(at=1, text="help"))
        assert outcomes(driver) == ["low", "low"]
    assert [one for one in seen if isinstance(one, ModelReply)] == []
