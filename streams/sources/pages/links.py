"""Where a file is published, by `knowledge_url`."""

import posixpath
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote, urljoin, urlsplit

from quarkmind.model.errors import InputError
from quarkmind.streams.sources.files.opening import read_text
from quarkmind.streams.sources.pages.front_matter import split_front_matter
from quarkmind.streams.sources.pages.page import LARGEST_TEXT

_PATH = "{path}"
_MARKDOWN = (".md", ".markdown", ".mdx")
_SOURCES = (*_MARKDOWN, ".rst", ".ipynb")  # which a site generator makes pages of


def published(url: str, folder: Path, within: str) -> str:
    """The address of the file at this path within the folder."""
    before, is_pattern, after = url.partition(_PATH)
    path = PurePosixPath(within)
    if not is_pattern:
        return f"{url.rstrip('/')}/{quote(within)}"
    if path.suffix.lower() not in (*_SOURCES, ".html", ".htm", ".txt"):
        return before + quote(within)  # a download keeps its name
    page = path.with_suffix("").as_posix()
    if after.lower().startswith(_SOURCES):  # the files themselves are shown
        return before + quote(page) + after
    fields = _front_matter(folder / within)
    if slug := fields.get("slug") or ("" if after else fields.get("id")):  # Docusaurus goes by both
        page = posixpath.normpath(posixpath.join("/", path.parent, slug)).lstrip("/") or "index"
    parent, _, name = page.rpartition("/")
    if name.lower() not in ("index", "_index", "readme"):
        return before + quote(page) + after
    start = before + quote(parent + "/" * bool(parent))
    return f"{start}index{after}" if after.startswith(".") else start + after.removeprefix("/")


def followed(url: str, folder: Path, within: str, link: str) -> str:
    """Where a relative link in that file leads. One to another file leads to that file's page."""
    parts = urlsplit(link)
    if parts.path.lower().endswith(_SOURCES) and not parts.netloc:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(within), unquote(parts.path)))
        if target.startswith("../"):
            return ""
        anchor = f"#{parts.fragment}" * bool(parts.fragment)
        return published(url, folder, target.lstrip("/")) + anchor
    return urljoin(published(url, folder, within), link)


def _front_matter(file: Path) -> dict[str, str]:
    with suppress(InputError, OSError, ValueError):
        if file.suffix.lower() in _MARKDOWN:
            return _as_saved(file, file.stat().st_ctime_ns, file.stat().st_mtime_ns)
    return {}


@lru_cache(maxsize=4096)
def _as_saved(file: Path, *_times: int) -> dict[str, str]:
    """Each link to a file, and from it, needs this."""
    return split_front_matter(read_text(file, LARGEST_TEXT))[0]
