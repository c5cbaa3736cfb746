"""What goes to providers, and how their answers are taken: reasoning, schemas, caches, images."""

import base64
import os

import pytest

from quarkmind.model.call_settings import LlmSettings
from quarkmind.model.character import Budget
from quarkmind.model.errors import InputError
from quarkmind.model.knowledge.records import pack_vectors
from quarkmind.model.llm import EMBED, PromptPart
from quarkmind.model.record import Record
from quarkmind.operators.prompting import MalformedAnswer, object_schema, read_answer
from quarkmind.runtime.settings import Settings
from quarkmind.services.operate.doctor import check_models
from quarkmind.stores.sqlite.store import SqliteStore
from tests.support.chat import character
from tests.support.cli import quarkmind
from tests.support.pool import in_turn, pool, request, spent
from tests.support.provider import Answer, provider

pytestmark = pytest.mark.slow

CLAUDE, GPT = "anthropic/claude-haiku-4-5", "openai/gpt-5.4-mini"
DRAFT, FINAL = '{"text": "draft"}', '{"text": "final"}'


class Said(Record):
    text: str


def at(http, model, **options):
    return pool(http.url if model.startswith("openai") else http.root, model, **options)


def from_ollama(_):
    return {"model": "m", "message": {"role": "assistant", "content": "{}"}, "done": True}


@pytest.mark.parametrize(
    "text",
    [
        f"<think>{DRAFT}</think>{FINAL}",
        f"{DRAFT} no, better:</think>\n{FINAL}",
        f'<think>{{"text": "unfini</think><think>{DRAFT}</think>```json\n{FINAL}\n```',
        f"<THINKING>{DRAFT}</THINKING>{FINAL}",
        f"[THINK]{DRAFT}[/THINK]{FINAL}",
        f"<|channel|>analysis<|message|>{DRAFT}<|end|><|channel|>final<|message|>{FINAL}",
        f"Here is the {{answer}}: {FINAL}",
        f"{FINAL}<think>{DRAFT}</think>",
    ],
)
def test_the_answer_is_read_and_not_the_draft(text):
    assert read_answer(text, Said).text == "final"


@pytest.mark.parametrize(
    "text", [f"<think>say {DRAFT} or", f"Hm. <thought>{DRAFT}", f"<think>{DRAFT}</think>", ""]
)
def test_thinking_alone_is_no_answer(text):
    with pytest.raises(MalformedAnswer):
        read_answer(text, Said)


def test_an_answer_may_speak_of_think_tags():
    assert read_answer('{"text": "<think> and </think>"}', Said).text == "<think> and </think>"


@pytest.mark.parametrize("text", [f"<think>{DRAFT}", f"Perhaps {DRAFT} but", '{"text": "half'])
async def test_an_answer_that_is_cut_off_is_never_handed_on(text):
    with provider(lambda _: Answer(text, "length")) as http:
        reply = await pool(http.url).ask(request())
    first, second = (call["max_tokens"] for call in http.calls)
    assert (reply.text, reply.failure.kind, reply.usage.tokens) == ("", "truncated", 220)
    assert second >= 2 * first


async def test_a_whole_object_followed_by_endless_white_space_is_an_answer():
    with provider(lambda _: Answer(FINAL + "\n" * 99, "length")) as http:
        reply = await pool(http.url).ask(request())
    assert (reply.text.strip(), len(http.calls)) == (FINAL, 1)


@pytest.mark.parametrize(
    ("model", "given"),
    [(GPT, Answer(None, refusal="I can't help.")), (CLAUDE, Answer('{"text": "Well', "refusal"))],
)
async def test_a_refusal_is_a_failure(model, given):
    with provider(lambda _: given) as http:
        reply = await at(http, model).ask(request())
    assert (reply.text, reply.failure.kind, len(http.calls)) == ("", "refused", 1)


@pytest.mark.parametrize("broken", [Answer('{"te', "error"), {"id": "1", "choices": []}])
async def test_an_error_inside_a_200_is_tried_again(broken):
    with provider(in_turn(broken)) as http:
        assert (await pool(http.url).ask(request())).text == "{}"


@pytest.mark.parametrize(("model", "wasted"), [("openai/gpt-6-astra", 0), ("openai/unlisted", 1)])
async def test_a_model_that_always_thinks_still_answers_within_100_tokens(model, wasted):
    with provider(lambda _: Answer(FINAL, thinking=700)) as http:
        models = pool(http.url, model)
        replies = [await models.ask(request(max_tokens=100, quick=True)) for _ in range(3)]
    assert [reply.text for reply in replies] == [FINAL] * 3
    assert len(http.calls) == 3 + wasted
    assert replies[-1].usage.reasoning_tokens == 700


@pytest.mark.parametrize(
    ("model", "field", "least"),
    [
        (GPT, "reasoning_effort", "none"),
        ("openai/gpt-6-astra", "reasoning_effort", "low"),
        ("openai/unlisted", "reasoning_effort", None),
        ("anthropic/claude-haiku-5-5", "thinking", {"type": "disabled"}),
        ("anthropic/claude-fable-5", "output_config", {"effort": "low"}),
        (CLAUDE, "thinking", None),
    ],
)
async def test_a_quick_request_asks_for_the_least_effort_that_the_model_takes(model, field, least):
    with provider(lambda _: "{}") as http:
        await at(http, model).ask(request(quick=True))
    assert [call.get(field) for call in http.calls] == [least]


async def test_an_effort_that_nobody_set_is_dropped_if_it_is_rejected():
    def behave(body):
        return (400, "bad reasoning_effort") if "reasoning_effort" in body else Answer(thinking=5)

    with provider(behave) as http:
        models = pool(http.url)
        assert [(await models.ask(request(quick=True))).text for _ in range(3)] == ["{}"] * 3
        assert [call.get("reasoning_effort") for call in http.calls] == [None, "none", None, None]
        chosen = await models.ask(request(settings=LlmSettings(reasoning_effort="high")))
    assert "bad reasoning_effort" in chosen.failure.detail


@pytest.mark.parametrize("effort", [None, "none", "minimal", "low", "medium", "high"])
@pytest.mark.parametrize("model", [CLAUDE, GPT, "openai/gpt-6-astra"])
async def test_every_effort_goes_with_any_temperature(model, effort):
    with provider(lambda _: "{}") as http:
        llm = {"temperature": 1.4, "reasoning_effort": effort}
        reply = await at(http, model, llm=llm).ask(request(max_tokens=100))
    assert (reply.failure, len(http.calls)) == (None, 1)


async def test_a_characters_settings_win_over_the_variables(monkeypatch):
    monkeypatch.setenv("QUARKMIND_TEMPERATURE", "0.9")
    monkeypatch.setenv("QUARKMIND_REASONING_EFFORT", "High")
    monkeypatch.setenv("QUARKMIND_FALLBACK_MODELS", "openai/a, openai/b")
    llm = Settings().llm
    assert llm.fallback_models == ("openai/a", "openai/b")
    with provider(lambda _: "{}") as http:
        await pool(http.url, llm=dict(llm)).ask(request(settings=LlmSettings(temperature=0)))
    assert (http.calls[0]["temperature"], http.calls[0]["reasoning_effort"]) == (0, "high")


@pytest.mark.parametrize(
    ("name", "value"), [("temperature", "3"), ("reasoning_effort", "lots"), ("input_price", "1")]
)
def test_a_bad_variable_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"QUARKMIND_{name.upper()}", value)
    with pytest.raises(InputError, match=name):
        Settings.with_flags()


@pytest.mark.parametrize(("model", "local"), [(GPT, False), (CLAUDE, False), ("openai/smol", True)])
async def test_only_a_local_model_gets_the_schema_with_ids(model, local):
    with provider(lambda _: "{}") as http:
        models, stable = at(http, model), object_schema({"target": {"type": "string"}})
        for purpose, target in [("decide", "101"), ("repair", "102")]:
            narrow = object_schema({"target": {"type": "string", "enum": [target]}})
            await models.ask(request(purpose=purpose, answer_schema=stable, local_schema=narrow))
    first, second = (c.get("response_format") or c["output_format"] for c in http.calls)
    assert ("101" in str(first), first != second) == (local, local)


async def test_claude_reads_the_system_prompt_from_its_cache_at_a_tenth_of_the_price():
    with provider(lambda _: "{}") as http:
        models = at(http, CLAUDE)
        first, second = [
            (await models.ask(request(system="word" * 5000, text=text))).usage for text in "ab"
        ]
    assert (first.cached_tokens, second.cached_tokens) == (0, 5000)
    assert first.cost == pytest.approx((100 + 5000 * 1.25 + 10 * 5) / 1e6)
    assert second.cost == pytest.approx((100 + 5000 * 0.1 + 10 * 5) / 1e6)


async def test_openai_gets_one_cache_key_for_each_system_prompt():
    with provider(lambda _: "{}") as http:
        models = at(http, GPT)
        for system, text in [("Ada", "a"), ("Ada", "b"), ("Eve", "a")]:
            await models.ask(request(system=system, text=text))
    ada, again, eve = (call["prompt_cache_key"] for call in http.calls)
    assert ada == again != eve


async def test_a_price_that_is_set_makes_the_dollar_budget_hold():
    with provider(lambda _: "{}") as http:
        models = pool(http.url, llm={"input_price": 10, "output_price": 100})
        capped = request(budget=Budget(dollars=0.024))
        replies = [await models.ask(capped) for _ in range(3)]
    assert [reply.usage.cost for reply in replies] == pytest.approx([0.002, 0.002, 0])
    assert replies[-1].failure.kind == "budget"


@pytest.mark.parametrize(("model", "vision"), [("openai/unlisted", True), (GPT, False)])
async def test_a_setting_says_whether_a_model_can_see(model, vision):
    with provider(lambda _: "{}") as http:
        await at(http, model, llm={"vision": vision}).ask(request(images=[f"{http.root}/cat.png"]))
    sent = str(http.calls)
    assert ("cat.png" in sent, "cannot see it" in sent) == (vision, not vision)


@pytest.mark.parametrize(
    ("status", "complaint", "left"),
    [
        (400, "Error while downloading {url}.", ["cat"]),
        (400, "Cannot fetch content from the provided URL.", []),
        (403, "Failed to download image", []),
        (500, "image input is not supported", []),
    ],
)
async def test_an_image_that_cannot_be_fetched_costs_only_the_image(status, complaint, left):
    def behave(body):
        return (status, complaint.format(url=gone)) if "gone.png" in str(body) else FINAL

    with provider(behave) as http:
        cat, gone = f"{http.root}/cat.png", f"{http.root}/gone.png"
        reply = await at(http, GPT).respond(request(images=[cat, gone]))
    assert (reply.text, len(http.calls)) == (FINAL, 2)
    assert [name for name in ("cat", "gone") if f"{name}.png" in str(http.calls[1])] == left
    assert http.calls[1]["response_format"]["type"] == "json_schema"


async def test_an_outage_does_not_cost_the_image():
    with provider(in_turn((503, "overloaded"))) as http:
        await at(http, GPT).ask(request(images=[f"{http.root}/cat.png"]))
    assert "cat.png" in str(http.calls[1])


async def test_ollama_is_sent_the_bytes_of_the_images_that_can_be_fetched(monkeypatch):
    with provider(from_ollama) as http:
        models = at(http, "ollama_chat/llava", llm={"vision": True})
        monkeypatch.setattr("litellm.user_url_allowed_hosts", [f"127.0.0.1:{http.server_port}"])
        reply = await models.ask(request(images=[f"{http.root}/{n}.png" for n in ("cat", "gone")]))
    assert reply.text == "{}"
    (chat,) = (call for call in http.calls if "messages" in call)
    assert chat["messages"][0]["images"] == [base64.b64encode(b"picture").decode()]


async def test_hosted_embeddings_are_charged_and_their_failure_ends_no_replay():
    data = [{"object": "embedding", "index": n, "embedding": [1.0, n]} for n in (1, 0)]
    vectors = {"object": "list", "data": data, "usage": {"prompt_tokens": 50, "total_tokens": 50}}
    texts, store = [PromptPart(role="user", content=text) for text in "ab"], SqliteStore(None)
    asked = request(purpose=EMBED, model="litellm:openai/text-embedding-3-small", prompt=texts)
    with provider(in_turn((429, "later"), vectors, (401, "no"))) as http:
        models = pool(http.url, store=store)
        good, bad = [await models.ask(asked) for _ in range(2)]
    assert good.text == pack_vectors([[1, 0], [1, 1]])
    assert spent(store).dollars == pytest.approx(50 * 2e-8)
    assert bad.failure.kind == "provider"
    assert not list(store.stored(["pool.status"], None))


async def test_a_local_embedding_model_that_cannot_load_is_a_logged_failure(tmp_path, caplog):
    reply = await pool(None, "ollama_chat/m").ask(request(purpose=EMBED, model=str(tmp_path)))
    assert reply.failure.kind == "provider"
    assert caplog.messages == [f"no embedding for Ada: {reply.failure.detail}"]


def test_litellm_fetches_no_tables_of_its_own(tmp_path, monkeypatch):
    """In a new process, since it fetches once. Its sources are pointed at the provider."""
    for name in [name for name in os.environ if name.startswith("LITELLM_")]:
        monkeypatch.delenv(name)
    with provider(lambda _: "{}") as http:
        tables = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS")
        sources = {f"LITELLM_{table}_URL": f"{http.root}/{table}" for table in tables}
        flags = ["--model", CLAUDE, "--api-base", http.root, "--home", tmp_path]
        run = quarkmind("doctor", *flags, **sources)
    assert (run.status, len(http.calls), http.fetched) == (0, 1, [])


async def doctor(http, *cast, **settings):
    found = check_models(Settings(api_base=http.url, **settings), cast)
    return [(finding.check, finding.status, finding.detail) async for finding in found]


@pytest.mark.parametrize(
    ("given", "status"),
    [
        (Answer('{"ok": true}'), "ok"),
        (Answer('{"ok": true}', thinking=700), "note"),
        (Answer(thinking=10**6), "fail"),
        (Answer(""), "fail"),
        (Answer('<think>{"ok": true}'), "fail"),
        ((503, "overloaded"), "fail"),
    ],
)
async def test_doctor_calls_a_model_ok_only_if_its_answer_can_be_used(given, status):
    with provider(lambda _: given) as http:
        assert [found[:2] for found in await doctor(http, model=GPT)] == [("Model", status)]


async def test_doctor_checks_each_model_alone_and_warns_of_prices_and_retirement():
    ada = character(model="openai/own", llm={"input_price": 0, "output_price": 0})
    with provider(lambda body: (404, "no") if body["model"] == "main" else "{}") as http:
        found = await doctor(http, ada, model="openai/main", fallback_models="openai/gpt-4o")
    assert [(check, status) for check, status, _ in found] == [
        ("Model", "fail"),
        ("Price", "note"),
        ("Model", "ok"),
        ("Support", "note"),
        ("Model", "ok"),
    ]
    assert "openai/main has no price" in found[1][2]


def billing(**usage):
    choice = {
        "index": 0,
        "finish_reason": "stop",
        "message": {"role": "assistant", "content": "{}"},
    }
    usage |= {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    return lambda _: {"id": "1", "object": "chat.completion", "choices": [choice], "usage": usage}


@pytest.mark.parametrize("model", ["openrouter/acme/unlisted", "openai/unlisted"])
async def test_a_reported_cost_is_booked_and_the_dollar_cap_holds(model):
    store = SqliteStore(None)
    with provider(billing(cost=0.5)) as http:
        models = pool(http.url, model, store=store, total=Budget(dollars=1.2))
        replies = [await models.ask(request(str(number))) for number in range(4)]
    assert [one.failure and one.failure.kind for one in replies] == [None, None, "budget", "budget"]
    assert spent(store).dollars == pytest.approx(1)


@pytest.mark.parametrize(
    ("model", "usage", "dollars"),
    [
        ("openrouter/acme/unlisted", {}, 100 * 15e-6 + 10 * 75e-6),
        ("openrouter/acme/unlisted", {"cost": 0}, 0),
        (
            "openrouter/acme/unlisted",
            {"cost": 0.01, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.2}},
            0.21,
        ),
        ("openai/on-this-machine", {}, 0),
    ],
)
async def test_a_hosted_model_with_no_price_is_taken_to_be_dear(model, usage, dollars):
    with provider(billing(**usage)) as http:
        reply = await pool(http.url, model).ask(request())
    assert reply.usage.cost == pytest.approx(dollars)


@pytest.mark.parametrize("model", ["openai/test", "hosted_vllm/test", "mistral/test"])
async def test_an_answer_in_parts_is_its_text(model):
    parts = [{"type": "thinking", "thinking": [{"type": "text", "text": DRAFT}]}]
    parts += [{"type": "text", "text": text} for text in (FINAL[:5], FINAL[5:])]
    choice = {"finish_reason": "stop", "message": {"role": "assistant", "content": parts}}
    usage = {"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10}
    with provider(lambda _: {"id": "1", "choices": [choice], "usage": usage}) as http:
        reply = await pool(http.url, model).ask(request())
    assert (reply.text, reply.usage.tokens, len(http.calls)) == (FINAL, 10, 1)


def ollama_with_limit(limit):
    """Counts a token for each character, and cuts or refuses as Ollama does."""

    def behave(body):
        if "messages" not in body:  # litellm asks about the model
            return {}
        room = min(body["options"].get("num_ctx", 4096), limit)
        if len(body["messages"][-1]["content"]) <= room:
            return from_ollama(body)
        assert body["truncate"] is False
        return 400, "the input length exceeds the context length"

    return behave


async def test_ollama_is_given_room_for_the_whole_prompt_and_keeps_it():
    with provider(ollama_with_limit(32_768)) as http:
        models = at(http, "ollama_chat/m")
        replies = [await models.ask(request(text="7" * size)) for size in (10, 20_000, 10)]
    assert not any(reply.failure for reply in replies)
    sizes = [call["options"]["num_ctx"] for call in http.calls if "messages" in call]
    assert sizes == [4096, 8192, 16384, 32768, 32768]


async def test_a_prompt_past_the_limit_of_ollamas_model_fails_by_that_cause():
    with provider(ollama_with_limit(8192)) as http:
        reply = await at(http, "ollama_chat/m").ask(request(text="7" * 20_000))
    assert "cannot take so long a prompt" in reply.failure.detail
