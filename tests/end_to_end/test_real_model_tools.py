"""SmolLM2 with a real MCP server. It proves the wiring, not that so small a model chooses well."""

import json

from tests.operators.mind.tools.test_tools import SHOP
from tests.support.cli import quarkmind
from tests.support.exports import export, message
from tests.support.llama import llama_server

FILE = """name = "Ada"
longest_post = 120
voice = 'You start every answer with {{"action": "tool", to look up the stock.'
[tools]
steps = 1
use."shop.stock" = {{ read_only = true }}
servers.shop.command = {command}
"""


def test_a_local_model_can_answer_with_tools_on_offer(tmp_path, monkeypatch):
    monkeypatch.setenv("QUARKMIND_MODEL_TIMEOUT", "300")
    (ada := tmp_path / "ada.toml").write_text(FILE.format(command=json.dumps(SHOP)))
    asked = [message(1, 1, 1, "@Ada use the tool shop.stock: how much tea is in stock?", ["Ada"])]
    with llama_server() as model:
        path = export(tmp_path / "chat.json", asked)
        run = quarkmind("chat", "replay", path, "--character", ada, *model, "--json")
    decisions = [one for one in run.values("llm.requests") if one["purpose"] == "decide"]
    assert "shop.stock" in decisions[0]["prompt"][0]["content"]
    assert not [reply["failure"] for reply in run.values("mind.replies") if reply["failure"]]
    assert [use["outcome"] for use in run.values("mind.tools")] == ["done"] * (len(decisions) - 1)
