"""SmolLM2 behind llama-server searches, and gives one cited answer. It proves only the wiring."""

from tests.support.cli import quarkmind
from tests.support.exports import export, message
from tests.support.llama import llama_server


def test_a_real_model_answers_from_a_page_and_the_page_is_cited(docs, tmp_path):
    (ada := tmp_path / "ada.toml").write_text(
        'name = "Ada"\nknowledge = ["docs"]\nlongest_post = 160'
    )
    asked = message(1, 0, 1, "@Ada how many days does a refund take?", ["Ada"])
    chat = export(tmp_path / "chat.json", [asked])
    with llama_server() as model:
        flags = ["--character", ada, *model, "--json"]
        run = quarkmind("chat", "replay", chat, *flags, QUARKMIND_MODEL_TIMEOUT="300")
    action = run.values("chat.actions")[0]
    print(run.values("mind.replies")[0]["text"], action["text"])
    searched = run.values("knowledge.input")[-1]["query"]["searches"]
    assert searched, run.values("mind.replies")[0]
    assert not action["stock"]
    assert action["text"].endswith("\nSource: docs/billing.txt")
