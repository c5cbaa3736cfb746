"""SmolLM2 behind llama-server, through litellm. It proves the wiring, not the wit."""

import pytest

from tests.support.cli import quarkmind
from tests.support.exports import export, message
from tests.support.llama import llama_server


@pytest.fixture(scope="module")
def model():
    with llama_server() as flags:
        yield flags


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
