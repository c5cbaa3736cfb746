"""A small manual, and a server whose character has read it."""

from quarkmind.model.chat.events import Place
from quarkmind.services.knowledge.publishing import DOCUMENTS, pages_for_history
from quarkmind.streams.sources.pages.folders import File
from tests.support.chat import character

HELP = Place(id="20", name="help")
CACHE = "how do I clear the thumbnail cache?"
PRINTER = "my laser printer shows error 49, any ideas?"
PAGES = {
    "install.md": "# Installing\n\n## On Linux\n\nUnpack it and run `setup.sh` as root.\n\n"
    "## On Windows\n\nDouble-click the installer, and reboot when it asks.\n",
    "cache.md": "# The cache\n\nTo clear the thumbnail cache, run `widget purge --thumbnails`. "
    "It is rebuilt at the next start.\n",
    "billing.txt": "Invoices are sent on the first of a month. A refund takes five working days.",
}


def write_pages(folder, pages=PAGES):
    for name, text in pages.items():
        (folder / "docs" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "docs" / name).write_text(text, "utf-8")
    return folder / "docs"


def reader(folder, name="Ada", **fields):
    return character(name, knowledge=[str(folder)], restraint={"unprompted": False}, **fields)


def publish(chat, member):
    """Bring the library up to date. Returns the records that this took, and the files skipped."""
    skipped = []
    records = list(pages_for_history([member], chat.store.rows(DOCUMENTS), skipped.append, False))
    chat.replay.run(records)
    return [record.value for record in records], skipped


def page(folder, name, content, url=None):
    (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return File(name, path.suffix.lower(), path, folder, url)


def pdf(*pages):
    """The smallest file that the format allows, with one line of text on each page."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for n, text in enumerate(pages):
        drawing = f"BT /F1 12 Tf 72 720 Td ({text}) Tj ET"
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {5 + 2 * n} 0 R"
            " /Resources << /Font << /F1 3 0 R >> >> >>",
            f"<< /Length {len(drawing)} >>\nstream\n{drawing}\nendstream",
        ]
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, one in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{one}\nendobj\n"
    size = len(objects) + 1
    trailer = f"trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    return f"{body}xref\n0 {size}\n{table}{trailer}".encode()
