"""The script that draws charts: Chart.js, as the chartkick package ships it, and `kit/chart.js`."""

import gzip
from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import NamedTuple

from markupsafe import Markup


class InlineScripts(NamedTuple):
    packed: str
    """`chart_script`, gzipped and in base64, which is a quarter of its size."""
    loader: Markup
    hashes: str
    """The Content-Security-Policy sources that allow these two scripts and no other."""


@cache
def chart_script() -> str:
    """What a server sends as a script file to pages that have charts."""
    library = files("chartkick").joinpath("django/static/chartkick/Chart.bundle.js")
    return f"{library.read_text(encoding='utf-8')}\n{_own('chart.js')}"


@cache
def inline_scripts() -> InlineScripts:
    """What a page that is a file carries inside it."""
    script, loader = chart_script().encode(), _own("unpack.js")
    digests = (b64encode(sha256(code).digest()).decode() for code in (script, loader.encode()))
    return InlineScripts(
        b64encode(gzip.compress(script, compresslevel=6, mtime=0)).decode(),
        Markup(loader),
        " ".join(f"'sha256-{digest}'" for digest in digests),
    )


def _own(name: str) -> str:
    return files(__package__).joinpath("kit", name).read_text(encoding="utf-8")
