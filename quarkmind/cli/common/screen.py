"""What commands print: text for a person, and the JSON lines that `feed` takes."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TypeAlias

from pydantic_core import to_json
from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style
from rich.text import Text

from quarkmind.model.topic import Envelope

Part: TypeAlias = str | tuple[str, str]
"""Text, alone or with a rich style."""

# Control characters, and those that reorder a line.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_style = cache(Style.parse)


def printable(text: str) -> str:
    return _UNSAFE.sub("\ufffd", text.replace("\r\n", "\n")).replace("\t", " ")


def notify(message: str, style: str = "dim") -> None:
    """Say something on stderr, apart from the command's output."""
    Console(stderr=True, soft_wrap=True).print(Text(printable(message), style))


class Screen:
    """Gathers lines and prints them together, which is far quicker than one at a time."""

    def __init__(self, stderr: bool = False) -> None:
        self.console = Console(stderr=stderr, highlight=False, markup=False, emoji=False)
        self._width = self.console.width if self.console.is_terminal else None
        self._segments: list[Segment] = []

    def line(self, *parts: Part) -> None:
        """Add a line. Its last part wraps, and hangs under its own start."""
        if not self._width:  # no styles are shown, so one pass over the whole line will do
            plain = "".join([part if isinstance(part, str) else part[0] for part in parts])
            if "\n" not in plain:
                self._segments.append(Segment(printable(plain) + "\n"))
                return
        styled = [(part, "none") if isinstance(part, str) else part for part in parts or [""]]
        *lead, (body, style) = [(printable(text), style) for text, style in styled]
        self._segments += [Segment(text.replace("\n", " "), _style(s)) for text, s in lead]
        if self._width or "\n" in body:
            body = self._hang(body, indent=sum(cell_len(text) for text, _ in lead))
        self._segments += [Segment(body, _style(style)), Segment.line()]

    def heading(self, title: str, detail: str = "") -> None:
        self.line()
        self.line((title, "bold"), (f"  {detail}" if detail else "", "dim"))

    def flush(self) -> None:
        segments, self._segments = self._segments, []
        if self._width:
            self.console.print(Segments(segments), crop=False, end="")
        else:
            self.console.file.write("".join(segment.text for segment in segments))
            self.console.file.flush()

    @contextmanager
    def progress(self, label: str, total: float) -> Iterator[Callable[[float], None]]:
        """Show a bar on the terminal, if there is one. Yields a function to report how far."""
        from rich.progress import (
            BarColumn,
            Progress,
            TaskProgressColumn,
            TextColumn,
            TimeRemainingColumn,
        )

        console = self.console if self._width else Console(stderr=True)
        columns = (TextColumn(printable(label), markup=False), BarColumn(), TaskProgressColumn())
        with Progress(
            *columns,
            TimeRemainingColumn(),
            console=console,
            transient=True,
            redirect_stdout=False,
            disable=not console.is_terminal,
        ) as bar:
            task = bar.add_task(label, total=total)
            yield lambda done: bar.update(task, completed=done)

    def _hang(self, body: str, indent: int) -> str:
        lines = body.split("\n")
        room = max((self._width or 0) - indent, 30)
        if self._width and any(cell_len(line) > room for line in lines):
            lines = [line.plain.rstrip() for line in Text(body).wrap(self.console, room)]
        return ("\n" + " " * indent).join(lines)


def record_line(topic: str, key: str, at: int, payload: bytes, extra: bytes = b"") -> bytes:
    return b'{"topic":"%s","key":%s,%s"timestamp":%d,"value":%s}\n' % (
        topic.encode(),
        to_json(key),
        extra,
        at,
        payload,
    )


def print_json(envelopes: Iterable[Envelope]) -> None:
    lines = (record_line(e.topic.name, e.key, e.value.at, e.payload) for e in envelopes)
    sys.stdout.buffer.write(b"".join(lines))
    sys.stdout.buffer.flush()
