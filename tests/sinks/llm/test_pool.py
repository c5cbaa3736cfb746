"""The model pool, through litellm and real HTTP."""

import asyncio
import threading
import time

import pytest

from quarkmind.model.character import Budget
from quarkmind.model.errors import InputError
from quarkmind.model.llm import Priority
from quarkmind.runtime.dispatcher import Dispatcher
from quarkmind.sinks.llm.pool import stock_reply
from tests.support.pool import NO_RETRY, in_turn, pool, request
from tests.support.provider import free_port, provider


async def test_requests_run_by_priority_and_background_work_leaves_a_slot_free():
    started, release = [], asyncio.Event()

    async def respond(asked):
        started.append(asked.id)
        await release.wait()
        return stock_reply(asked)

    dispatcher = Dispatcher(respond, concurrency=3)

    async def offer(**priorities):
        for name, priority in priorities.items():
            dispatcher.note("k", name, request(name, priority))
        dispatcher.start_calls()
        await asyncio.sleep(0)

    await offer(a=Priority.BACKGROUND, b=Priority.BACKGROUND, c=Priority.BACKGROUND)
    assert started == ["a", "b"]
    await offer(d=Priority.UNPROMPTED, e=Priority.ANSWER)
    assert started == ["a", "b", "e"]
    release.set()
    await dispatcher.reply_to("k", request("c", Priority.BACKGROUND))
    assert started[3:] == ["d", "c"]


async def test_a_provider_without_json_schemas_is_asked_more_plainly_and_only_once_in_vain():
    def plain_only(body):
        return (400, "unknown parameter response_format") if body.get("response_format") else "{}"

    with provider(plain_only) as http:
        models = pool(http.url)
        replies = [await models.ask(request()) for _ in range(2)]
    assert [reply.text for reply in replies] == ["{}", "{}"]
    formats = [(call.get("response_format") or {}).get("type") for call in http.calls]
    assert formats == ["json_schema", "json_object", None, None]


async def test_one_refused_schema_does_not_turn_schemas_off():
    with provider(in_turn("{}", (400, "this schema is too deep"))) as http:
        models = pool(http.url)
        for _ in range(3):
            await models.ask(request())
    assert http.calls[-1]["response_format"]["type"] == "json_schema"


async def test_an_answer_that_llama_cpp_cannot_parse_is_asked_for_plainly_and_never_quoted():
    unparsed = (500, "Failed to parse input at pos 22: Sam is ill")
    with provider(in_turn(unparsed, "{}", then=unparsed)) as http:
        models = pool(http.url, backoff=NO_RETRY)
        good, bad = [await models.ask(request()) for _ in range(2)]
    formats = [call["response_format"]["type"] for call in http.calls[:3]]
    assert (good.text, formats) == ("{}", ["json_schema", "json_object", "json_schema"])
    assert bad.failure.detail.endswith("Failed to parse input")


async def test_reservations_in_flight_do_not_count_as_a_spent_budget():
    with provider(lambda _: "{}") as http:
        models, capped = pool(http.url), request(budget=Budget(tokens=700))
        replies = await asyncio.gather(*(models.ask(capped) for _ in range(4)))
    assert [reply.failure for reply in replies] == [None] * 4


@pytest.mark.parametrize(
    ("status", "kind"), [(500, "provider"), (429, "provider"), (401, "unusable"), (404, "unusable")]
)
async def test_a_providers_error_is_a_reply_that_holds_no_secret(monkeypatch, status, kind):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret-value")
    with provider(lambda _: (status, "trouble with sk-very-secret-value")) as http:
        reply = await pool(http.url, backoff=NO_RETRY).ask(request())
    assert (reply.failure.kind, len(http.calls)) == (kind, 1)
    assert b"very-secret" not in reply.to_json()


async def test_an_unreachable_model_is_named_without_its_password():
    reply = await pool(f"http://me:hunter22@127.0.0.1:{free_port()}/v1").ask(request())
    assert "unreachable" in reply.failure.detail
    assert "hunter22" not in reply.failure.detail


async def test_a_call_that_hangs_times_out():
    release = threading.Event()
    with provider(lambda _: release.wait() and "{}") as http:
        reply = await pool(http.url, timeout=0.2, backoff=NO_RETRY).ask(request())
        release.set()
    assert reply.failure.kind == "timeout"


async def test_a_stale_request_fails_without_a_call():
    with provider(lambda _: "{}") as http:
        reply = await pool(http.url).ask(request(expires=int(time.time() * 1000) - 1))
    assert (reply.failure.kind, http.calls) == ("expired", [])


async def test_a_budget_holds_when_two_hundred_people_write_at_once():
    with provider(lambda _: "{}") as http:
        models, capped = pool(http.url), request(budget=Budget(tokens=1000))
        replies = await asyncio.gather(*(models.ask(capped) for _ in range(200)))
        replies += [await models.ask(capped) for _ in range(20)]
    assert 0 < len(http.calls) * 110 <= 1000
    assert sum(reply.failure is None for reply in replies) == len(http.calls)
    assert "budget of Ada" in replies[-1].failure.detail


async def test_money_is_capped_in_total_and_background_work_stops_first():
    with provider(lambda _: "{}") as http:
        models = pool(http.url, "openai/gpt-4o", total=Budget(dollars=0.005))
        while not (reply := await models.ask(request(priority=Priority.BACKGROUND))).failure:
            assert reply.usage.cost == pytest.approx(100 * 2.5e-6 + 10 * 1e-5)
        assert "total budget" in reply.failure.detail
        assert (await models.ask(request(account="Eve"))).failure is None


@pytest.mark.parametrize(("model", "sees"), [("openai/gpt-4o", True), ("openai/test", False)])
async def test_images_go_only_to_a_model_that_can_see(model, sees):
    with provider(lambda _: "{}") as http:
        await pool(http.url, model).ask(request(images=[f"{http.url}/cat.png"]))
    assert ("cat.png" in str(http.calls)) == sees


@pytest.mark.parametrize(
    ("model", "cause"), [("anthropic/any", "ANTHROPIC_API_KEY"), ("nonsense", "no such provider")]
)
def test_a_model_that_cannot_be_used_is_refused_at_once(monkeypatch, model, cause):
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(InputError, match=cause):
        pool(None, model)
