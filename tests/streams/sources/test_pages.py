import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarkmind.model.errors import InputError
from quarkmind.model.knowledge.splitting import PASSAGE_TOKENS, split_text
from quarkmind.model.words import estimate_tokens
from quarkmind.streams.sources.files.character_file import read_character
from quarkmind.streams.sources.pages import folders
from quarkmind.streams.sources.pages.folders import find_pages
from quarkmind.streams.sources.pages.formats import LARGEST_TEXT, read_sections
from tests.support.knowledge import pdf, publish, reader, write_pages

MARKDOWN = """---
title: "The guide"
---
Welcome.

<!-- a note for editors -->

Set-up
======

## With **pip** and `uv` {#pip}

```sh
# not a heading
pip install widget
```

## By hand
Copy it.
"""


def sections(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [(s.headings, s.anchor, s.text.strip()) for s in read_sections(tmp_path / name)]


@pytest.mark.parametrize(
    "saved", [MARKDOWN, "\ufeff" + MARKDOWN.replace("\n", "\r\n"), MARKDOWN.replace("---", "--- ")]
)
def test_markdown_is_split_by_its_headings(tmp_path, saved):
    assert sections(tmp_path, "GUIDE.MD", saved) == [
        (("The guide",), "", "Welcome."),
        (
            ("The guide", "Set-up", "With pip and uv"),
            "pip",
            "```sh\n# not a heading\npip install widget\n```",
        ),
        (("The guide", "Set-up", "By hand"), "by-hand", "Copy it."),
    ]


def test_html_keeps_its_content_and_loses_its_furniture(tmp_path):
    page = """<html><head><meta charset="iso-8859-1"><title>Café</title><script>spy()</script>
    </head><body><nav>Home</nav><h2 id="hours">Hours &amp; days</h2>
    <p>Open <a href="https://example.org/map">daily</a>.</p><footer>Legal</footer>"""
    assert sections(tmp_path, "a.html", page.encode("latin-1")) == [
        (("Café", "Hours & days"), "hours", "Open [daily](https://example.org/map).")
    ]


def test_a_pdf_is_split_by_page(tmp_path):
    assert sections(tmp_path, "a.pdf", pdf("First words.", "Last words.")) == [
        (("page 1",), "page=1", "First words."),
        (("page 2",), "page=2", "Last words."),
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", pdf("Cut short")[:200], "not a readable PDF"),
        ("a.pdf", pdf(""), "OCR"),
        ("a.md", "Grüße".encode("latin-1"), "not UTF-8"),
        ("a.txt", "Hello".encode("utf-16-le"), "not UTF-8"),
        ("a.md", b"", "empty"),
        ("a.docx", b"PK", "not Markdown"),
        ("a.txt", b"a" * (LARGEST_TEXT + 1), "over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_named_and_the_others_are_read(server, docs, name, content, cause):
    (docs / name).write_bytes(content)
    (docs / "logo.png").write_bytes(b"a picture")
    published, (problem,) = publish(server(), reader(docs))
    assert name in str(problem)
    assert cause in str(problem)
    assert sum(bool(getattr(record, "passages", ())) for record in published) == 3


def test_a_folder_gives_neither_hidden_files_nor_those_outside_it(tmp_path):
    docs = write_pages(tmp_path, {"a b/c.md": "Shown", ".git/d.md": "Hidden"})
    (tmp_path / "secret").write_text("a token")
    (docs / "link.md").symlink_to(tmp_path / "secret")
    skipped = []
    (page,) = find_pages([docs, docs / "a b"], "https://example.org/docs/", skipped.append)
    assert (page.name, page.link) == ("docs/a b/c.md", "https://example.org/docs/a%20b/c.md")
    assert "link.md" in str(*skipped)


def test_too_much_is_refused_before_any_of_it_is_read(docs, monkeypatch):
    monkeypatch.setattr(folders, "MOST_BYTES", 200)
    with pytest.raises(InputError, match="over the limit"):
        find_pages([docs], None, print)


def test_paths_are_relative_to_the_character_file(tmp_path, docs, server):
    (tmp_path / "a.toml").write_text('name = "A"\nknowledge = "docs/"\nembeddings = "./model"')
    written = read_character(tmp_path / "a.toml")
    assert (written.knowledge, written.embeddings) == ((str(docs),), str(tmp_path / "model"))
    with pytest.raises(InputError, match="dcos: no such file"):
        publish(server(), reader(tmp_path / "dcos"))


@given(st.lists(st.sampled_from(["word ", "End. ", "\n", "\n\n", "x" * 700, "字" * 90, "。"])))
def test_splitting_loses_nothing_and_bounds_every_passage(parts):
    text = "".join(parts * 5)
    passages = split_text(text)
    assert "".join("".join(passages).split()) == "".join(text.split())
    assert all(estimate_tokens(passage) < 2 * PASSAGE_TOKENS for passage in passages)


def test_a_code_block_stays_whole():
    code = "```\n" + "first line\n\nsecond line\n" * 30 + "```"
    prose = "Some words here. " * 30
    assert any(code in passage for passage in split_text(f"{prose}\n\n{code}\n\n{prose}"))
