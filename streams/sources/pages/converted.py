"""Word files, notebooks and CSV as HTML."""

import csv
import io
import zipfile
from collections import Counter
from html import escape
from typing import Any

from lxml import etree

from quarkmind.streams.sources.pages.markdown import markdown_as_html
from quarkmind.streams.sources.pages.page import LARGEST_BINARY, Unreadable

_WORD = {"w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main"}
_HIDDEN_RUNS = "//w:r[w:rPr/w:vanish[not(@w:val='0' or @w:val='false')]]"
_SEPARATORS = ",;\t|"


def word_as_html(data: bytes) -> str:
    """Without its hidden text, comments and tracked deletions."""
    import mammoth

    with zipfile.ZipFile(io.BytesIO(data)) as given:
        parts = [one for one in given.infolist() if one.filename.endswith((".xml", ".rels"))]
        if sum(part.file_size for part in parts) > LARGEST_BINARY:
            raise Unreadable(f"it unpacks to over the limit of {LARGEST_BINARY:,} bytes")
        with zipfile.ZipFile(shown := io.BytesIO(), "w") as copy:
            for part in parts:
                tree = etree.fromstring(given.read(part), etree.XMLParser(resolve_entities=False))
                for run in tree.xpath(_HIDDEN_RUNS, namespaces=_WORD):
                    run.getparent().remove(run)
                copy.writestr(part.filename, etree.tostring(tree))
    options = {"style_map": "p.Title => h1:fresh", "convert_image": lambda _: []}
    return str(mammoth.convert_to_html(shown, **options).value)


def notebook_as_html(text: str) -> str:
    """Its prose and its code. Outputs are left out, as they often hold a run's own data."""
    import nbformat

    library: Any = nbformat
    blocks = [
        markdown_as_html(cell.source)
        if cell.cell_type == "markdown"
        else f"<pre>{escape(cell.source)}</pre>"
        for cell in library.convert(library.reader.reads(text), 4).cells
        if cell.cell_type != "raw" and not _is_removed(cell.get("metadata", {}))
    ]
    return "".join(blocks)


def _is_removed(metadata: dict[str, Any]) -> bool:
    tags = {tag.replace("_", "-") for tag in metadata.get("tags", ())}
    return bool(tags & {"remove-cell", "remove-input"}) or metadata.get("nbsphinx") == "hidden"


def csv_as_html(text: str) -> str:
    """A table. Lines of one cell above it are its title."""
    if text[:4].lower() == "sep=":  # Excel's hint
        text = text.partition("\n")[2]
    readings = (csv.reader(io.StringIO(text), delimiter=one) for one in _SEPARATORS)
    rows = max(([r for r in one if "".join(r).strip()] for one in readings), key=_regularity)
    if 2 * _regularity(rows)[0] < len(rows):  # one column, in which a separator is text
        return "".join(f"<p>{escape(', '.join(row))}</p>" for row in csv.reader(io.StringIO(text)))
    first = next((n for n, row in enumerate(rows) if sum(map(bool, row)) > 1), 0)
    title = "".join(f"<h1>{escape(''.join(row))}</h1>" for row in rows[:first])
    width = max((n + 1 for row in rows for n, cell in enumerate(row) if cell), default=0)
    cells = ("".join(f"<td>{escape(cell)}</td>" for cell in row[:width]) for row in rows[first:])
    return f"{title}<table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"


def _regularity(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows have the commonest width over 1, and that width."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))
