"""SmolLM2 behind llama-server, through litellm. It proves the wiring, not the wit."""

import pytest

from quarkmind.operators.prompting import object_schema
from tests.support.cli import quarkmind
from tests.support.exports import export, message
from tests.support.llama import llama_server
from tests.support.needs import real_data
from tests.support.pool import pool, request
from tests.support.provider import provider


@pytest.fixture(scope="module")
def model():
    with llama_server() as flags:
        yield flags


@pytest.fixture(autouse=True)
def patience(no_outside_settings, monkeypatch):
    monkeypatch.setenv("QUARKMIND_MODEL_TIMEOUT", "300")
    monkeypatch.setenv("QUARKMIND_MODEL_CONCURRENCY", "1")


@pytest.fixture
def brief(tmp_path):
    (path := tmp_path / "ada.toml").write_text('name = "Ada"\nlongest_post = 120')
    return path


def test_chat_replay_gets_a_valid_governed_reply(model, brief, tmp_path):
    questions = ["@Ada what is your favourite colour?", "@Ada can you name a big city?"]
    asked = [message(n, n * 30, n, text, ["Ada"]) for n, text in enumerate(questions, 1)]
    path = export(tmp_path / "chat.json", asked)
    run = quarkmind("chat", "replay", path, "--character", brief, *model, "--json")
    decisions = {seen["id"]: seen for seen in run.values("chat.observations")}
    actions = run.values("chat.actions")
    assert any(action["kind"] == "reply" for action in actions)
    for action in actions:
        assert action["text"]
        assert not action["stock"]
        assert action["target"] in [None, *decisions[action["id"]]["targets"]]
    assert not run.values("mind.replies")[0]["usage"]["estimated"]


async def test_llama_cpp_s_own_errors_are_understood(model):
    outcomes, schema = [], object_schema({"word": {"type": "string", "enum": ["yes"]}})
    models = pool(
        model[3], model[1], llm={"vision": True}, on_call=lambda *c: outcomes.append(c[1])
    )
    with provider(None) as files:
        blind = await models.ask(request(local_schema=schema, images=[f"{files.root}/cat.png"]))
    await models.ask(request(local_schema=schema, max_tokens=1))
    await models.ask(request(text="many words here " * 2500))
    assert "yes" in blind.text
    assert outcomes == ["unavailable", "ok", "truncated", "truncated", "too_long"]


def test_coach_replay_is_worded_by_the_model(model):
    run = quarkmind(
        "coach", "replay", real_data("sc2/d06.SC2Replay"), "--player", 1, *model, "--json"
    )
    advice = run.values("sc2.advice")
    assert any(piece["worded_by"] == "model" for piece in advice)
    assert sorted(o["advice"] for o in run.values("sc2.outcomes")) == sorted(
        a["id"] for a in advice
    )


def test_one_pass_from_messages_to_a_recorded_signal(model, brief, tmp_path):
    lines = [
        "I lost my job today and I feel awful",
        "I am so sorry. We are all here for you.",
        "my friends here are the only thing keeping me going",
        "That is what friends are for. How can we help?",
    ]
    said = [message(n, n * 20, 1 + n % 2, lines[n % 4]) for n in range(24)]
    path = export(tmp_path / "chat.json", said[1::2], guild="0", type="DirectTextChat")
    run = quarkmind("chat", "replay", path, "--as", 2, "--character", brief, *model, "--json")
    assert {"importance", "reflect", "classify"} <= {
        r["purpose"] for r in run.values("llm.requests")
    }
    assert [signal for signal in run.values("mind.signals") if not signal["heuristic"]]


def test_the_wizard_drafts_a_valid_file(model, tmp_path):
    out, wish = tmp_path / "wren.toml", "A retired sea captain who loves storms and tea"
    run = quarkmind("character", "new", "--name", "Wren", "--describe", wish, "--out", out, *model)
    assert run.status == 0, run.stderr
    assert quarkmind("character", "check", out).status == 0
    assert "Stay in character" not in out.read_text()  # which the keywords' draft would say
