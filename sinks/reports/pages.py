"""The page kit: HTML pages from templates. Whatever is put into one is escaped.

A page extends `kit/base.html.j2`, whose first lines list its blocks, and takes its parts from
`kit/macros.html.j2`. `kit/page.css` is the one stylesheet; a page adds its own rules in `style`:

    {% extends "kit/base.html.j2" %}
    {% from "kit/macros.html.j2" import notice, table, tile, time, user %}
    {% block title %}{{ name }}{% endblock %}
    {% block heading %}{{ user(name) }}{% endblock %}
    {% block content %}<section class="cards">{{ tile("Answers", 12, "a day") }}</section>
    {{ answers_chart }}{% endblock %}

`charts.chart` makes a chart with its table. `files.check_destination` refuses a bad `--report`
before any work is done, and `files.write_page` writes a page.
"""

import gzip
import re
import unicodedata
from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import NamedTuple

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from quarkmind.model.record import SECOND

_DIRECTION_CONTROLS = re.compile("[\u202a-\u202e\u2066-\u2069]")
_MENTION_OR_LINK = re.compile(r"(?:[@#]|https?://)\S+")
_RIGHT_TO_LEFT_MARK = "\u200f"


def render_page(
    template: str,
    filters: Mapping[str, Callable[..., object]],
    package: str | None = None,
    **content: object,
) -> str:
    """`template` is a path in the `templates` folder of `package`, or else under this folder."""
    return _environment(package, *filters.items()).get_template(template).render(content)


def in_utc(at: int, form: str = "{0.day} {0:%b %Y, %H:%M} UTC") -> str:
    """Formats epoch milliseconds. A number that is no date is shown as it is."""
    with suppress(ValueError, OverflowError, OSError):
        return form.format(datetime.fromtimestamp(at / SECOND, UTC))
    return str(at)


def _without_direction_controls(text: object) -> str:
    """An unpaired control would end the isolation of a `<bdi>` and reorder the text after it."""
    return _DIRECTION_CONTROLS.sub("", str(text))


def _with_line_directions(text: str) -> str:
    """Marks each line that is mostly right-to-left, though its first letter is not.

    A browser goes by a line's first letter, which is often that of a Latin name, as in `@Pip`.
    """

    def marked(line: str) -> str:
        letters = Counter(map(unicodedata.bidirectional, _MENTION_OR_LINK.sub("", line)))
        first = next(filter(str.isalpha, line), " ")
        starts_left = unicodedata.bidirectional(first) == "L"
        if starts_left and letters["R"] + letters["AL"] > letters["L"]:
            return _RIGHT_TO_LEFT_MARK + line
        return line

    return text if text.isascii() else "\n".join(map(marked, text.split("\n")))


@cache
def _environment(package: str | None, *filters: tuple[str, Callable[..., object]]) -> Environment:
    own = [PackageLoader(package)] if package else []
    environment = Environment(
        loader=ChoiceLoader([*own, PackageLoader(__package__, ".")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["inline_scripts"] = inline_scripts
    environment.filters |= {
        "thousands": "{:,.0f}".format,
        "in_utc": in_utc,
        "without_direction_controls": _without_direction_controls,
        "with_line_directions": _with_line_directions,
        **dict(filters),
    }
    return environment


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
