import json

import pytest

from tests.support.cli import quarkmind
from tests.support.exports import export, message
from tests.support.knowledge import write_pages
from tests.support.needs import missing_service

QUESTIONS = (
    "how do I clear the thumbnail cache?",
    "how do I reset my <b>password</b>?",
    "where is the password reset link?",
)


@pytest.fixture(scope="module")
def rehearsed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("desk")
    (write_pages(folder) / "broken.pdf").write_text("not a PDF")
    (folder / "ada.toml").write_text('name = "Ada"\nknowledge = ["docs"]\nhelp_in = ["help"]')
    asked = [message(n, n * 7200, n, text) for n, text in enumerate(QUESTIONS, 1)]
    export(folder / "help.json", asked, name="help")
    flags = ["--character", "ada.toml", "--home", "home", "--report", "page.html"]
    return folder, quarkmind("chat", "replay", "help.json", *flags, cwd=folder)


def test_a_rehearsal_shows_what_it_would_have_taken_and_its_gaps(rehearsed):
    folder, run = rehearsed
    assert "broken.pdf: not a readable PDF" in run.stderr
    assert "3 questions: people took up 0; of the other 3 it would have taken 1" in run.stdout
    assert "2×  " in run.stdout
    page = (folder / "page.html").read_text("utf-8")
    assert "it would have taken <b>1</b>" in page
    assert "<b>password" not in page


def test_gaps_and_why_read_the_home(rehearsed):
    home = ["--home", rehearsed[0] / "home"]
    (gap,) = quarkmind("knowledge", "gaps", *home, "--json").records
    assert (gap["count"], sorted(gap["messages"])) == (2, ["2", "3"])
    why = quarkmind("chat", "why", 1, *home).stdout
    assert "showing these sources (1) and memories (0)" in why
    assert "The cache (docs/cache.md)" in why
    assert "does not cover the question" in quarkmind("chat", "why", 2, *home).stdout


def test_search_reads_a_file_or_a_home(rehearsed, tmp_path):
    folder, _ = rehearsed
    for flags in (
        ["--character", folder / "ada.toml", "--home", tmp_path],
        ["--home", folder / "home"],
    ):
        found = json.loads(quarkmind("knowledge", "search", "refund?", *flags, "--json").stdout)
        assert [passage["source"] for passage in found["passages"]] == ["docs/billing.txt"]


def test_a_real_embedding_model_finds_a_passage_that_shares_no_word(docs, tmp_path):
    pytest.importorskip("onnxruntime")
    written = tmp_path / "ada.toml"
    flags = ["--character", written, "--home", tmp_path / "none", "--json"]
    written.write_text('name = "A"\nknowledge = ["docs"]\nembeddings = "Xenova/all-MiniLM-L6-v2"')
    run = quarkmind("knowledge", "search", "when do I get my money back?", *flags)
    if "Hugging Face gave no" in run.stderr:
        missing_service("the model cannot be downloaded")
    assert run.records[0]["passages"][0]["source"] == "docs/billing.txt"

    written.write_text('name = "A"\nknowledge = ["docs"]\nembeddings = "docs"')
    quarkmind("knowledge", "search", "x", *flags).refused("embeddings", "model.onnx")
