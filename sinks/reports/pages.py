"""HTML pages from templates. Whatever is put into one is escaped."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from quarkmind.model.errors import InputError


def render_page(
    template: str,
    filters: Mapping[str, Callable[..., object]],
    package: str | None = None,
    **content: object,
) -> str:
    """`template` is a path in the `templates` folder of `package`, or else under this folder."""
    return _environment(package, *filters.items()).get_template(template).render(content)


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
    environment.filters |= {"thousands": "{:,.0f}".format, **dict(filters)}
    return environment


def write_page(path: Path, page: str) -> None:
    try:
        path.write_text(page, encoding="utf-8")
    except OSError as error:
        raise InputError(path, f"the report cannot be written: {error.strerror}") from None
