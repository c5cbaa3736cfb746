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
    (folder / "ada.toml").write_text(
        'name = "Ada"\nknowledge = ["docs"]\nhelp_in = ["help"]\nhelp_role = "Mods"'
    )
    asked = [message(n, n * 7200, n, text) for n, text in enumerate(QUESTIONS, 1)]
    export(folder / "help.json", asked, name="help")
    flags = ["--character", "ada.toml", "--home", "home", "--report", "page.html"]
    return folder, quarkmind("chat", "replay", "help.json", *flags, cwd=folder)


def test_a_rehearsal_shows_what_it_would_have_taken_and_its_gaps(rehearsed):
    folder, run = rehearsed
    assert "broken.pdf: not a readable PDF" in run.stderr
    assert "3 questions: people took up 0; of the other 3 it would have taken 1" in run.stdout
    assert "2 calls to its help role" in run.stdout
    assert "2×  " in run.stdout
    page = (folder / "page.html").read_text("utf-8")
    assert "it would have taken <b>1</b>" in page
    assert "spoken 3 times" in page
    assert "<b>password" not in page


def test_gaps_and_why_read_the_home(rehearsed):
    home = ["--home", rehearsed[0] / "home"]
    (gap,) = quarkmind("knowledge", "gaps", *home, "--json").records
    assert (gap["count"], sorted(gap["messages"])) == (2, ["2", "3"])
    why = quarkmind("chat", "why", 1, *home).stdout
    assert "showing these sources (1) and memories (0)" in why
    assert "The cache (docs/cache.md)" in why
    assert why.index("the model to search") < why.index("in its knowledge") < why.index("to decide")
    why = quarkmind("chat", "why", 2, *home).stdout
    assert "does not cover the question; it wrote a call to its help role" in why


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


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("", "nothing to answer from"),
        ('knowledge = ["scripts"]', "nothing to answer from"),
        ('knowledge = ["dcos"]', "no such file or folder"),
        ('knowledge_channels = ["rules"]', None),
        ('knowledge = ["docs"]\nknowledge_url = "https://example.org/{path}"', None),
    ],
)
def test_check_passes_a_help_desk_only_if_it_has_a_source(docs, tmp_path, lines, cause):
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts/a.py").write_text("pass")
    (tmp_path / "a.toml").write_text(f'name = "A"\nhelp_in = ["help"]\n{lines}')
    run = quarkmind("character", "check", "a.toml", cwd=tmp_path)
    assert (run.status, (cause or "") in run.stderr) == (2 if cause else 0, True)
    tried = "3 pages could be read. A link to try: https://example.org/billing"
    assert (tried in run.stdout) == ("url" in lines)


def test_nor_does_the_wizard_write_one_without(docs, tmp_path):
    new = ["character", "new", "--name", "A", "--describe", "A clerk who helps in #help"]
    run = quarkmind(*new, "--out", "a.toml", cwd=tmp_path)
    assert (run.status, (tmp_path / "a.toml").exists()) == (2, False)
    assert "needs something to answer from" in run.stderr
    assert quarkmind(*new, "--out", "a.toml", "--knowledge", "docs", cwd=tmp_path).status == 0
    assert 'knowledge = ["docs"]' in (tmp_path / "a.toml").read_text()
