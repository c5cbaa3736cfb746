"""Flags that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

Home = Annotated[
    Path | None,
    Option("--home", metavar="DIR", help="Where embedded state is kept (QUARKMIND_HOME)."),
]
Model = Annotated[
    str | None,
    Option("--model", metavar="NAME", help="Any litellm model (QUARKMIND_MODEL)."),
]
ApiBase = Annotated[
    str | None,
    Option("--api-base", metavar="URL", help="A local or proxy endpoint (QUARKMIND_API_BASE)."),
]
Json = Annotated[bool, Option("--json", help="Print JSON lines, and nothing else, on stdout.")]
Characters = Annotated[
    list[Path] | None,
    Option(
        "--character",
        metavar="FILE",
        help="A character file, a folder of them, or pip or marlow. Can be repeated.",
    ),
]
AsAuthor = Annotated[
    str | None,
    Option("--as", metavar="AUTHOR_ID", help="Take this author's messages as the character's own."),
]
Dates = Annotated[
    Literal["day-first", "month-first"] | None,
    Option("--dates", help="How to read 01/02/2026, if a CSV file does not show it."),
]
