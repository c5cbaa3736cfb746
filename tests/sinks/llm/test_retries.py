"""Outages: what is tried again, when, at which model, and what the owner is told."""

import asyncio
import logging
import re
import threading
import time
from contextlib import aclosing
from email.utils import formatdate

import pytest
from prometheus_client import REGISTRY

from quarkmind.model.call_settings import LlmSettings
from quarkmind.model.chat.decisions import Action
from quarkmind.model.chat.events import Author, Join, Message, Place
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.llm import REQUESTS, ModelReply, Priority
from quarkmind.model.topic import Envelope
from quarkmind.runtime.dispatcher import Dispatcher
from quarkmind.runtime.embedded.live import Live
from quarkmind.runtime.embedded.replay import Replay
from quarkmind.runtime.embedded.runner import EmbeddedRunner
from quarkmind.runtime.models import model_pool
from quarkmind.runtime.settings import Settings
from quarkmind.services.backend.embedded import EmbeddedBackend
from quarkmind.services.gateway.status import model_status
from quarkmind.sinks.llm.pool import stock_reply
from quarkmind.sinks.llm.retry import Backoff, Retry
from quarkmind.stores.sqlite.ledger import SqliteLedger
from quarkmind.stores.sqlite.store import SqliteStore
from quarkmind.streams.installed import PROCESSORS
from quarkmind.wall_clock import wall_clock
from tests.support.chat import answer, character
from tests.support.pool import fresh_for, in_turn, pool, request, spent
from tests.support.provider import Answer, free_port, provider

SPARE = {"fallback_models": ["openai/spare"]}


async def running(live, done):
    task = asyncio.create_task(live.run())
    async with asyncio.timeout(60):
        while not (done() or task.done()):
            await asyncio.sleep(0.01)
    assert not task.done(), task.exception()
    task.cancel()


async def test_twelve_mentions_during_an_outage_get_twelve_late_answers(caplog):
    store, seen, now = SqliteStore(None), [], wall_clock()
    outage = in_turn(*[(429, "slow down")] * 20, *[(503, "overloaded")] * 20, then=answer())
    ada = character(perception={"burst_quiet_seconds": 0}, restraint={"answers_per_minute": 12})

    def values(kind):
        return [envelope.value for envelope in seen if isinstance(envelope.value, kind)]

    with provider(outage) as http:
        live = Live(EmbeddedRunner(PROCESSORS, store, seen.extend), pool(http.url, store=store))
        live.send(
            Envelope(EVENTS, "1", Join(at=now, server="1", character=ada, user="ada", mode="live"))
        )
        for n in map(str, range(12)):
            who, where = Author(id=n, name=n), Place(id=n, name=n)
            said = Message(at=now, id=n, channel=where, author=who, text="hi?", mentions=["ada"])
            live.send(Envelope(EVENTS, "1", said))
        await running(live, lambda: len(values(Action)) == 12)

    assert sorted(int(action.target) for action in values(Action)) == [*range(12)]
    assert spent(store).tokens == 110 * len(values(ModelReply))
    assert "is rate limited (429)" in caplog.text
    assert "is unavailable (503): overloaded" in caplog.text


async def test_each_cause_is_logged_once_in_an_outage_and_again_in_the_next(caplog):
    outage = [*[(429, "slow down")] * 3, *[(503, "overloaded")] * 3, "{}"]
    with provider(in_turn(*outage, *outage)) as http:
        models = pool(http.url)
        for name in "12":  # one after the other, so that no failure can follow the recovery
            assert (await models.ask(request(name))).failure is None
    warned = [one.getMessage() for one in caplog.records if one.levelno == logging.WARNING]
    assert [re.findall("429|503", line)[0] for line in warned] == ["429", "503"] * 2


async def test_a_request_that_waits_holds_no_slot_and_none_of_the_budget():
    def behave(body):
        return (500, "this one breaks it") if "poison" in str(body) else "{}"

    store = SqliteStore(None)
    with provider(behave) as http:
        models = pool(http.url, store=store, backoff=Backoff(first=600, longest=600, patience=9e3))
        dispatcher = Dispatcher(models.respond, concurrency=1)
        dispatcher.note("k", "a", request("a", Priority.CRISIS, text="poison"))
        dispatcher.note("k", "b", request("b"))
        assert (await dispatcher.reply_to("k", request("b"))).failure is None
    assert (len(dispatcher), dispatcher.calls_under_way, spent(store).tokens) == (2, 0, 110)
    dispatcher.forget(lambda *_: True)


async def test_a_retry_waits_for_a_slot_and_a_withdrawn_one_is_never_made():
    resumed, release = [], asyncio.Event()

    async def respond(asked):
        async def resume():
            resumed.append(asked.id)
            return stock_reply(asked)

        if asked.id != "slow":
            return Retry(0.5, resume)
        await release.wait()
        return stock_reply(asked)

    dispatcher = Dispatcher(respond, concurrency=1)
    for name in ("erased", "kept", "slow"):
        dispatcher.note("k", name, request(name))
    reply = asyncio.create_task(dispatcher.reply_to("k", request("kept")))
    await asyncio.sleep(0.7)
    assert resumed == []
    dispatcher.note("k", "erased", None)
    release.set()
    await reply
    assert resumed == ["kept"]


@pytest.mark.parametrize("status", [408, 429, 500, 502, 503, 529])
@pytest.mark.parametrize("model", ["openai/gpt-5.4-mini", "anthropic/claude-haiku-4-5"])
async def test_what_is_transient_is_tried_again(model, status):
    with provider(in_turn((status, "later"))) as http:
        reply = await pool(http.url if "gpt" in model else http.root, model).ask(request())
    assert (reply.text, len(http.calls)) == ("{}", 2)


@pytest.mark.parametrize(
    ("status", "complaint", "said"),
    [
        (400, "messages: too many", "rejected the request (400): messages: too many"),
        (400, "This model's maximum context length is 8192 tokens", "so long a prompt"),
        (400, "Your credit balance is too low", "no credit left"),
        (429, "insufficient_quota", "no credit left"),
        (401, "Incorrect API key provided: sk-ab***yz", "refused the API key (401)"),
        (404, "no such model", "was not found"),
    ],
)
async def test_what_would_fail_again_is_not_repeated(status, complaint, said, caplog):
    with provider(lambda _: (status, complaint)) as http:
        reply = await pool(http.url).ask(request(**fresh_for(300)))
    assert len(http.calls) == 1
    assert said in reply.failure.detail
    assert caplog.messages == [f"no answer for Ada: {reply.failure.detail}"]
    assert "sk-ab" not in caplog.text


@pytest.mark.parametrize("form", ["seconds", "milliseconds", "date"])
async def test_retry_after_holds_back_every_request_to_that_model(form):
    headers = {
        "seconds": {"Retry-After": "120"},
        "milliseconds": {"retry-after-ms": "120000", "Retry-After": "1"},
        "date": {"Retry-After": formatdate(time.time() + 120, usegmt=True)},
    }[form]
    with provider(in_turn((429, "slow down", headers))) as http:
        models = pool(http.url)
        waits = [(await models.respond(request(n, **fresh_for(300)))).seconds for n in "ab"]
        hurried = await models.respond(request("c", **fresh_for(60)))
    assert waits == pytest.approx([120, 120], abs=20)
    assert len(http.calls) == 1
    assert "rate limited" in hurried.failure.detail


def test_waits_double_up_to_a_limit():
    for failures, most in [(1, 1), (2, 2), (4, 8), (5, 10), (5000, 10)]:
        assert most / 2 <= Backoff().wait(failures, background=False) <= most
    assert Backoff().wait(20, background=True) >= 150


async def test_a_lasting_outage_ends_in_one_failure_that_says_why(caplog):
    with provider(lambda _: (503, "overloaded")) as http:
        models = pool(http.url, backoff=Backoff(first=100, longest=800))
        outcome = await models.respond(request(**fresh_for(390)))
        while isinstance(outcome, Retry):  # without the waits, until one would be too long
            outcome = await outcome.resume()
    assert 2 <= len(http.calls) <= 4
    assert outcome.failure.detail.endswith("is unavailable (503): overloaded")
    assert [line.partition(":")[0] for line in caplog.messages] == [
        "still trying",
        "no answer for Ada",
    ]


async def test_a_replay_waits_out_an_outage_once_and_not_for_every_request():
    with provider(lambda _: (503, "overloaded")) as http:
        models = pool(http.url, backoff=Backoff(first=0.02, longest=0.02, patience=0.5))
        assert (await models.ask(request())).failure
        await asyncio.sleep(0.05)
        before = len(http.calls)
        assert (await models.ask(request("2"))).failure
    assert len(http.calls) == before + 1


async def test_a_live_request_waits_for_a_server_that_is_still_starting():
    models = pool(f"http://127.0.0.1:{free_port()}/v1")
    assert isinstance(await models.respond(request(**fresh_for(300))), Retry)
    assert (await models.respond(request())).failure.kind == "unusable"


async def test_a_call_that_hangs_is_made_twice_at_most():
    release, store = threading.Event(), SqliteStore(None)
    with provider(lambda _: release.wait() and "{}") as http:
        models = pool(http.url, timeout=0.2, store=store)
        outcomes = []
        outcome = await models.respond(request(**fresh_for(300)))
        while isinstance(outcome, Retry):
            outcomes.append(outcome := await outcome.resume())
        release.set()
    assert [outcome.failure.kind for outcome in outcomes] == ["timeout"]


@pytest.mark.parametrize("status", [400, 401, 429, 503])
async def test_a_fallback_answers_at_once(status):
    with provider(lambda body: (status, "no") if body["model"] == "test" else "{}") as http:
        reply = await pool(http.url, llm=SPARE).respond(request())
    assert (reply.model, reply.failure) == ("openai/spare", None)


async def test_a_model_that_just_failed_is_asked_last():
    with provider(in_turn((503, "down"), "{}", "{}", (503, "down"))) as http:
        models = pool(http.url, llm=SPARE)
        for _ in range(3):
            await models.ask(request())
    assert [call["model"] for call in http.calls] == ["test", "spare", "spare", "spare", "test"]


async def test_a_refusal_is_not_taken_to_another_model():
    with provider(in_turn(Answer(None, "content_filter"))) as http:
        reply = await pool(http.url, llm=SPARE).ask(request())
    assert (reply.failure.kind, len(http.calls)) == ("refused", 1)


def test_vision_prices_and_the_endpoint_stay_with_their_own_model(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "none")
    llm = {"temperature": 0.2, "vision": True, "input_price": 1, "output_price": 2} | SPARE
    models = pool(f"http://127.0.0.1:{free_port()}/v1", llm=llm)
    own = LlmSettings(fallback_models=["openai/test", "anthropic/claude-haiku-4-5"], vision=False)
    choices = models.choices("openai/own", own).values()
    assert [(c.temperature, c.vision, c.input_price) for c in choices] == [
        (0.2, False, None),
        (0.2, True, 1),
        (0.2, None, None),
    ]
    assert models.load("anthropic/claude-haiku-4-5", "openai/own").api_base is None


async def test_status_and_metrics_follow_an_outage(tmp_path):
    def calls(outcome):
        labels = {"model": "openai/watched", "outcome": outcome}
        return REGISTRY.get_sample_value("quarkmind_model_calls_total", labels)

    with provider(in_turn((429, "org-123 is too fast"), "{}", (401, "no"))) as http:
        settings = Settings(model="openai/watched", api_base=http.url)
        models = model_pool(settings, SqliteLedger(SqliteStore(tmp_path)))
        async with aclosing(EmbeddedBackend(tmp_path)) as backend:

            async def status():
                await asyncio.sleep(0.002)
                return await model_status(backend, "Ada", wall_clock() + 150_000)

            assert await status() == "Model: none has been called yet."
            retry = await models.respond(request())
            assert await status() == (
                "Model: FAILING. It put off a request, to try again, 2 min ago: "
                "model openai/watched is rate limited (429)."
            )
            await retry.resume()
            assert (await status()).startswith("Model: openai/watched last answered 2 min ago. The")
            await models.respond(request())
            assert "FAILING. It gave up on a request" in await status()
    assert [calls(outcome) for outcome in ("rate_limited", "ok", "bad_key")] == [1, 1, 1]


async def test_a_malformed_answer_shows_in_the_log_and_the_status(caplog):
    store = SqliteStore(None)
    with provider(lambda _: "{}") as http:
        await pool(http.url, store=store).ask(request(purpose="repair"))
    assert b"malformed" in store.stored_row("pool.status", "Ada", "failure")
    assert "malformed" in caplog.text


async def test_a_providers_echo_of_the_prompt_reaches_no_log(caplog):
    with provider(lambda _: (400, "cannot parse: 'my cat is ill again'")) as http:
        reply = await pool(http.url).ask(request(text="Sam: my cat is ill again"))
    assert reply.failure.detail.endswith("cannot parse: '…")
    assert "cat" not in caplog.text


class Broken:
    concurrency = 1

    def calls_a_model(self, _):
        return True

    async def respond(self, asked):
        if asked.id == "bad":
            raise KeyError("somebody's words")
        return stock_reply(asked)


@pytest.mark.parametrize("mode", ["live", "replay"])
def test_an_unexpected_exception_fails_one_request_and_the_runner_goes_on(mode, caplog):
    seen = []
    runner = EmbeddedRunner(PROCESSORS, SqliteStore(None), seen.extend)
    asked = [Envelope(REQUESTS, "k", request(name)) for name in ("bad", "good")]

    def failures():
        return [e.value.failure for e in seen if isinstance(e.value, ModelReply)]

    if mode == "live":
        live = Live(runner, Broken())
        for envelope in asked:
            live.send(envelope)
        asyncio.run(running(live, lambda: len(failures()) == 2))
    else:
        with Replay(runner, Broken()) as replay:
            replay.run(asked)
    bad, good = failures()
    assert (bad.detail, good) == ("the call failed unexpectedly (KeyError)", None)
    assert [record.levelno for record in caplog.records] == [logging.ERROR]
    assert "words" not in caplog.text
