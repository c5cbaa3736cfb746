"""What every replaying command prints, whichever world it is about."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from quarkmind.cli.common.screen import Part, Screen, notify, print_json
from quarkmind.model.character import Character
from quarkmind.model.llm import STOCK, ModelReply
from quarkmind.model.record import DeadLetter
from quarkmind.model.topic import Envelope
from quarkmind.model.wording import plural
from quarkmind.runtime.embedded.replay import Replay
from quarkmind.runtime.embedded.runner import Listener
from quarkmind.runtime.embedded.session import open_replay
from quarkmind.runtime.settings import Settings
from quarkmind.streams.processor import Processor


class View(Protocol):
    """Turns records into lines for a person."""

    def show(self, envelope: Envelope) -> None: ...


class Printer:
    """Prints committed records as JSON lines or through a view, and counts the model's work."""

    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.screen = Screen()
        self.view: View | None = None
        self.also: list[Listener] = []
        """Told of the same records, however they are printed."""
        self._counts: Counter[str] = Counter()
        self._cost = 0.0

    def __call__(self, envelopes: Sequence[Envelope]) -> None:
        for listener in self.also:
            listener(envelopes)
        if self.as_json:
            print_json(envelopes)
            return
        for envelope in envelopes:
            record = envelope.value
            if type(record) is DeadLetter:
                self.screen.line(("  ! ", "red"), f"{record.processor} failed: {record.cause}")
            elif isinstance(record, ModelReply):
                self._count(record)
            if self.view:
                self.view.show(envelope)
        self.screen.flush()

    def title(self, title: str, detail: str = "") -> None:
        self.say()
        self.say((f"━━ {title}", "bold blue"), (f"  {detail}" if detail else "", "dim"))

    def say(self, *parts: Part) -> None:
        """Add a line for a person; with --json there are none."""
        if not self.as_json:
            self.screen.line(*parts)

    @contextmanager
    def progress(self, label: str, total: float) -> Iterator[Callable[[float], None]]:
        if self.as_json and sys.stdout.isatty():  # a bar would tear through the lines
            yield lambda _: None
        else:
            with self.screen.progress(label, total) as report:
                yield report

    def take_model_summary(self) -> str:
        """Model calls and tokens since this was last asked."""
        counts, cost = self._counts, self._cost
        self._counts, self._cost = Counter(), 0.0
        parts = [plural(counts["calls"], "model call")]
        if counts["stock"]:
            parts.append(f"{plural(counts['stock'], 'request')} answered by the built-in responder")
        if counts["failed"]:
            parts.append(f"{counts['failed']:,} failed")
        about = "about " if counts["estimated"] else ""
        parts.append(f"{about}{counts['in']:,} tokens in and {counts['out']:,} out")
        return ", ".join(parts + ([f"${cost:.4f}"] if cost else []))

    def _count(self, reply: ModelReply) -> None:
        self._counts["stock"] += reply.model == STOCK
        self._counts["calls"] += reply.model not in (STOCK, None)
        self._counts["failed"] += reply.failure is not None
        self._counts["estimated"] += reply.usage.estimated
        self._counts["in"] += reply.usage.prompt_tokens
        self._counts["out"] += reply.usage.completion_tokens
        self._cost += reply.usage.cost


def say_if_no_model(settings: Settings, cast: Sequence[Character] = ()) -> None:
    if settings.model is None and not (cast and all(character.model for character in cast)):
        notify("No model is set: using the playbook and stock lines. Choose one with --model.")


@contextmanager
def replaying(
    settings: Settings,
    printer: Printer,
    cast: Sequence[Character] = (),
    only: Sequence[Processor] = (),
) -> Iterator[Replay]:
    """Open a replay that prints as it commits. Its notices come last, so an error stands alone."""
    with open_replay(settings, printer, cast, only) as replay:
        yield replay
    printer.screen.flush()
    say_if_no_model(settings, cast)
    if settings.home is None:
        notify("Nothing was kept. To keep it, give --home DIR.")
