"""A replay of exported chat, from the files to the closing summary."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from quarkmind.cli.chat.passages import draw_gaps, load_pages, report_skipped
from quarkmind.cli.chat.transcript import Transcript
from quarkmind.cli.common.output import Printer, plural
from quarkmind.cli.common.screen import notify
from quarkmind.model.character import Character
from quarkmind.model.chat.decisions import Attention
from quarkmind.model.durable import Time
from quarkmind.model.errors import InputError
from quarkmind.model.topic import Envelope
from quarkmind.runtime.embedded.replay import Replay
from quarkmind.services.chat.forgetting import ERASURE_TABLES, without_the_forgotten
from quarkmind.sinks.reports.rehearsal.help_tally import HelpTally
from quarkmind.sinks.reports.rehearsal.page import Pricing, write_rehearsal
from quarkmind.sinks.reports.rehearsal.tally import Tally
from quarkmind.streams.sources.exports.dates import DateOrder
from quarkmind.streams.sources.exports.history import (
    CLOSING_TIME,
    busiest,
    has_written,
    history_envelopes,
)
from quarkmind.streams.sources.exports.reading import read_exports

_GAPS_SHOWN = 10
_READING_SHARE = 0.3  # of the progress bar


class _LateArrivals:
    """Counts new messages that are older than their server's clock was at the start."""

    def __init__(self, replay: Replay) -> None:
        rows = replay.runner.store.rows(["chat.clock"])
        self._clocks = {row.key: Time.model_validate_json(row.payload or b"").now for row in rows}
        self._late: set[str] = set()

    @property
    def count(self) -> int:
        return len(self._late)

    def __call__(self, envelopes: Sequence[Envelope]) -> None:
        for envelope in envelopes if self._clocks else ():
            heard = envelope.value
            if (
                type(heard) is Attention
                and heard.at < self._clocks.get(envelope.key, 0) - CLOSING_TIME
            ):
                self._late.add(heard.message)


def rehearse(
    replay: Replay,
    printer: Printer,
    exports: Sequence[Path],
    cast: Sequence[Character],
    as_author: str | None = None,
    dates: DateOrder | None = None,
) -> None:
    transcript = printer.view = Transcript(printer.screen)
    with (
        printer.progress("Replaying", total=1) as progress,
        read_exports(exports, lambda done: progress(done * _READING_SHARE), dates) as spool,
    ):
        envelopes = history_envelopes(
            spool, cast, as_author, lambda done: progress(1 - (1 - done) * (1 - _READING_SHARE))
        )
        if as_author and as_author.isdecimal() and not has_written(spool, as_author):
            notify(
                f"--as {as_author}: no message here is by that author. {busiest(spool)}", "yellow"
            )
        for problem in spool.skipped:
            report_skipped(problem)
        load_pages(replay, cast)
        if not printer.as_json:
            transcript.legend()
        late, desk = _LateArrivals(replay), HelpTally()
        printer.also += (late, desk.add)
        erasures = replay.runner.store.rows(ERASURE_TABLES)
        replay.run(without_the_forgotten(erasures, envelopes))
        del printer.also[-2:]
    if late.count:
        notify(
            f"{plural(late.count, 'message')} came from before what this home has already "
            "replayed. A clock never goes back, so they were heard all at once and got few "
            "answers. Give all the files in one replay, on a new home.",
            "yellow",
        )
    if not printer.as_json:
        transcript.summary(printer.take_model_summary())
        _summarise_help(printer, desk, any(character.help_in for character in cast))


def _summarise_help(printer: Printer, desk: HelpTally, has_desk: bool) -> None:
    if has_desk:
        printer.say(
            (f"  {'Help':<6}", "dim"),
            f"{plural(desk.questions, 'question')}: people took up {desk.left_to_people:,}; "
            f"of the other {desk.offered:,} it would have taken {desk.answered:,}",
        )
    if desk.gaps:
        draw_gaps(printer.screen, desk.groups(), _GAPS_SHOWN)


@contextmanager
def reporting(printer: Printer, path: Path | None, model: str | None) -> Iterator[None]:
    """Write the rehearsal's page at the end, if one is asked for."""
    if path is None:
        yield
        return
    if path.suffix.lower() not in (".html", ".htm") or not path.parent.is_dir():
        raise InputError(path, "a report is an .html file in a folder that exists")
    tally = Tally()
    printer.also.append(tally.add)
    yield
    write_rehearsal(path, tally, Pricing(model, _prices(model)) if model else None)
    printer.say(("  Wrote ", "dim"), str(path))


def _prices(model: str) -> tuple[float, float] | None:
    from quarkmind.sinks.llm.client import prices  # importing litellm takes seconds

    return prices(model)
