import io
import json
import sys
import zipfile

import pytest
import yaml

from quarkmind.model.errors import InputError
from quarkmind.streams.sources.pages.formats import read_passages
from tests.support.knowledge import page

API = {
    "openapi": "3.0.0",
    "info": {"title": "Shop"},
    "paths": {
        "x-internal": True,
        "/orders/{id}": {
            "delete": {
                "summary": "Cancel an order",
                "parameters": [{"$ref": "#/components/parameters/id"}],
                "responses": {"409": {"description": "Already shipped"}},
            }
        },
    },
    "components": {
        "parameters": {"id": {"name": "id", "in": "path", "schema": {"type": "integer"}}},
        "schemas": {"Order": {"properties": {"next": {"$ref": "#/components/schemas/Order"}}}},
    },
}


def read(tmp_path, name, content):
    return [(one.heading, one.text) for one in read_passages(page(tmp_path, name, content))]


def word(body):
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        document = f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>'
        packed.writestr("word/document.xml", document)
    return file.getvalue()


def test_a_word_file_is_read_by_its_headings_without_what_is_hidden(tmp_path):
    body = (
        '<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Refunds</w:t></w:r></w:p>'
        "<w:p><w:r><w:t>Five days.</w:t></w:r>"
        "<w:r><w:rPr><w:vanish/></w:rPr><w:t>secret</w:t></w:r>"
        "<w:del><w:r><w:delText>secret</w:delText></w:r></w:del></w:p>"
    )
    assert read(tmp_path, "a.docx", word(body)) == [("Refunds", "Five days.")]


def test_one_that_unpacks_to_too_much_is_refused(tmp_path):
    with pytest.raises(InputError, match="unpacks to over the limit"):
        read(tmp_path, "a.docx", word(" " * 50_000_001))


def test_without_the_extra_it_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "mammoth", None)
    with pytest.raises(
        InputError,
        match=r'a\.docx: .*documents extra.*uv tool install.*pip install "\.\[documents\]"',
    ):
        read(tmp_path, "a.docx", word(""))


def test_a_notebook_gives_its_prose_and_code_and_no_output(tmp_path):
    output = {"output_type": "stream", "name": "stdout", "text": ["secret"]}
    cells = [
        {"cell_type": "markdown", "metadata": {}, "source": ["# Plots\n", "Draw one:"]},
        {"cell_type": "code", "metadata": {}, "source": ["plot(a < b)"], "outputs": [output]},
        {"cell_type": "code", "metadata": {"tags": ["remove_input"]}, "source": "secret"},
    ]
    text = json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})
    assert read(tmp_path, "a.ipynb", text) == [("Plots", "Draw one:\n\n```\nplot(a < b)\n```")]


@pytest.mark.parametrize(
    "saved",
    [
        'Plan,Price\nSolo,"5,50"\nTeam,9\n',
        "Plan;Price;\nSolo;5,50;\nTeam;9;\n",
        "sep=;\r\nPlan;Price\r\n;\r\nSolo;5,50\r\n\r\nTeam;9",
        "Prices\t\n\nPlan\tPrice\nSolo\t5,50\nTeam\t9\n".encode("utf-16"),
    ],
)
def test_a_csv_is_a_table_however_it_was_saved(tmp_path, saved):
    ((_, text),) = read(tmp_path, "a.csv", saved)
    assert text == "| Plan | Price |\n|-|-|\n| Solo | 5,50 |\n| Team | 9 |"


@pytest.mark.parametrize(("name", "dump"), [("a.json", json.dumps), ("a.yaml", yaml.safe_dump)])
def test_openapi_has_a_section_for_each_operation_and_schema(tmp_path, name, dump):
    operation, schema = read(tmp_path, name, dump(API))
    assert operation == (
        "Shop › DELETE /orders/{id} Cancel an order",
        "- `id` in path (type integer)\n- Response 409: Already shipped",
    )
    assert schema == ("Shop › Order", "- `Order`\n  - `next` (Order)")
