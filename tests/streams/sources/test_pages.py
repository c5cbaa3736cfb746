import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarkmind.model.errors import InputError
from quarkmind.model.knowledge.splitting import PASSAGE_TOKENS, split_text
from quarkmind.model.words import estimate_tokens
from quarkmind.streams.sources.files.character_file import read_character
from quarkmind.streams.sources.pages import folders
from quarkmind.streams.sources.pages.folders import find_pages
from quarkmind.streams.sources.pages.formats import read_passages, read_sections
from quarkmind.streams.sources.pages.page import LARGEST_TEXT
from tests.support.knowledge import page, pdf, publish, reader, write_pages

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
    found = read_sections(page(tmp_path, name, content))
    return [(s.headings, s.anchor, s.text.strip()) for s in found]


@pytest.mark.parametrize(
    "saved",
    [
        MARKDOWN,
        MARKDOWN.encode("utf-16"),
        "\ufeff" + MARKDOWN.replace("\n", "\r\n"),
        MARKDOWN.replace("---", "--- "),
    ],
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
    html = """<html><head><meta charset="iso-8859-1"><title>Café</title><script>spy()</script>
    </head><body><nav>Home</nav><h2 id="hours">Hours &amp; days</h2>
    <p>Open <a href="https://example.org/map">daily</a>.</p><footer>Legal</footer>"""
    assert sections(tmp_path, "a.html", html.encode("latin-1")) == [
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
        ("a.docx", b"PK", "not a readable DOCX"),
        ("a.ipynb", b"[]", "not a readable IPYNB"),
        ("a.json", b"{}", "not an OpenAPI description"),
        ("a.adoc", b"= A title", "does not read .adoc files"),
        ("a.mdx", b"{ " * 100, "never closed"),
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
    (one,) = find_pages([docs, docs / "a b"], "https://example.org/docs/", skipped.append)
    assert (one.name, one.address()) == ("docs/a b/c.md", "https://example.org/docs/a%20b/c.md")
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


def test_skipped_files_of_one_kind_take_one_line(server, docs):
    for number in range(12):
        (docs / f"s{number:02}.py").write_text("pass")
    _, (problem,) = publish(server(), reader(docs))
    assert str(problem).endswith("s09.py and 2 more: it does not read .py files")


def test_every_part_of_a_long_table_has_its_header_and_no_padding(tmp_path):
    rows = "".join(f"| code {n}      | what error {n} means    |\n" for n in range(100))
    passages = read_passages(page(tmp_path, "a.md", f"| Code  | Meaning |\n|:--|---|\n{rows}"))
    assert len(passages) > 3
    assert all(one.text.startswith("| Code | Meaning |\n|-|-|\n| code ") for one in passages)
    assert sum(one.text.count("| code ") for one in passages) == 100
    assert "  " not in passages[0].text


def test_a_heading_with_no_body_is_kept_and_a_repeated_one_has_its_own_anchor(tmp_path):
    text = "# FAQ\n## Refunds are never given\n## Usage\nOne\n## Usage\nTwo"
    assert [(anchor, body) for _, anchor, body in sections(tmp_path, "a.md", text)] == [
        ("refunds-are-never-given", "Refunds are never given"),
        ("usage", "One"),
        ("usage-1", "Two"),
    ]


def test_rst_is_read_by_its_structure_with_sphinxs_directives(tmp_path):
    (tmp_path / "private").write_text("a token")
    text = """
Set-up & use
============

Call :func:`~widget.start`, as :ref:`the guide <guide>` says.

.. include:: private

.. code-block:: rst
   :caption: a.rst

   .. a comment

.. py:data:: CACHE_SIZE

   In megabytes.

   .. versionadded:: 1.2

.. warning:: Restart after a change.

===== =====
a broken table
===== =====
"""
    first, setting, (headings, anchor, rest) = sections(tmp_path, "a.rst", text)
    assert (headings, anchor) == first[:2] == (("Set-up & use",), "set-up-use")
    assert split_text(first[2]) == ["Call `start`, as the guide says.\n\n```\n.. a comment\n```"]
    assert setting[:2] == (("Set-up & use", "CACHE_SIZE"), "set-up-use")
    assert split_text(setting[2]) == ["In megabytes.\n\nAdded in version 1.2"]
    assert rest.split()[:5] == ["Warning", "Restart", "after", "a", "change."]
    assert "a broken table" in rest


def test_mdx_keeps_what_its_components_hold(tmp_path):
    text = """import Tabs from '@theme/Tabs'

## Install {/* #get */}

<Tabs>
  <TabItem value="a" label="With npm">
    ```sh
    npm i <name>
    ```
  </TabItem>
</Tabs>

:::tip Quick
Use{' '}**pnpm**.
:::
"""
    (one,) = read_passages(page(tmp_path, "a.mdx", text, "https://example.org/{path}"))
    assert one.link == "https://example.org/a#get"
    assert one.text == "With npm\n\n```sh\nnpm i <name>\n```\n\nTip: Quick\n\nUse **pnpm**."


@pytest.mark.parametrize(
    ("url", "name", "matter", "link"),
    [
        ("/{path}", "guide/a b.md", "", "/guide/a%20b"),
        ("/{path}.html", "guide/a.md", "", "/guide/a.html"),
        ("/{path}/", "guide/index.md", "", "/guide/"),
        ("/{path}.html", "guide/README.md", "", "/guide/index.html"),
        ("/docs/{path}", "guide/a.mdx", "slug: /start", "/docs/start"),
        ("/docs/{path}", "guide/a.md", "slug: 'start'", "/docs/guide/start"),
        ("/docs/{path}", "guide/a.md", "id: start # a note", "/docs/guide/start"),
        ("/docs/{path}", "guide/a.md", "slug: /", "/docs/"),
        ("/blob/{path}.md", "guide/README.md", "slug: start", "/blob/guide/README.md"),
        ("/blob", "guide/a.md", "slug: start", "/blob/guide/a.md"),
        ("/{path}.html", "faq.pdf", "", "/faq.pdf"),
    ],
)
def test_a_link_opens_the_published_page(tmp_path, url, name, matter, link):
    file = page(tmp_path, name, f"---\ntitle: A\n{matter}\n---\nText", f"https://example.org{url}")
    assert file.address() == f"https://example.org{link}"


@pytest.mark.parametrize(
    ("url", "text"),
    [
        (None, "See this, that and above."),
        (
            "https://x.org/{path}",
            "See [this](https://x.org/start#top), [that](https://x.org/api) and above.",
        ),
    ],
)
def test_a_relative_link_is_made_whole_or_left_as_its_words(tmp_path, url, text):
    page(tmp_path, "b.md", "---\nslug: /start\n---\nText")
    written = "See [this](../b.md#top), [that](/api) and [above](#a)."
    assert [one.text for one in read_passages(page(tmp_path, "guide/a.md", written, url))] == [text]
