"""A replay of exported chat, from the files to the closing summary."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from quarkmind.cli.chat.passages import load_pages, report_skipped
from quarkmind.cli.chat.rehearsal_summary import draw_forecast, draw_summary
from quarkmind.cli.chat.transcript import Transcript
from quarkmind.cli.common.output import Printer
from quarkmind.cli.common.screen import notify
from quarkmind.model.character import Character
from quarkmind.model.chat.decisions import Attention
from quarkmind.model.errors import InputError
from quarkmind.model.rehearsal import Forecast, Rehearsal
from quarkmind.model.topic import Envelope
from quarkmind.operators.durable.clock import Clock
from quarkmind.runtime.embedded.replay import Replay
from quarkmind.services.chat.forgetting import ERASURE_TABLES, ErasureRows, without_the_forgotten
from quarkmind.services.rehearsal.tally import Tally
from quarkmind.sinks.reports.pages import check_destination
from quarkmind.sinks.reports.rehearsal.page import write_rehearsal
from quarkmind.sinks.reports.rehearsal.wording import late_arrivals
from quarkmind.streams.chat import CHAT
from quarkmind.streams.sources.exports.dates import DateOrder
from quarkmind.streams.sources.exports.history import (
    CLOSING_TIME,
    busiest,
    has_written,
    history_envelopes,
)
from quarkmind.streams.sources.exports.reading import read_exports

_READING_SHARE = 0.3  # of the progress bar


class _LateArrivals:
    """Counts new messages that are older than their server's clock was at the start."""

    def __init__(self, replay: Replay) -> None:
        rows = replay.runner.store.rows(CHAT.declared(Clock).clock)
        self._clocks = {row.key: row.value.now for row in rows}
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
    tally: Tally | None = None,
) -> Rehearsal | None:
    """Replay, and print the transcript and its summary. Nothing is added up with no `tally`."""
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
        if len(spool) and not printer.as_json:
            transcript.legend()
        late = _LateArrivals(replay)
        others, printer.also = printer.also, [*printer.also, late, *filter(None, [tally])]
        erasures = _erasures(replay)
        replay.run(without_the_forgotten(erasures, envelopes))
        printer.also = others

        def history() -> Iterator[Envelope]:
            again = history_envelopes(spool, cast, as_author)
            return without_the_forgotten(_erasures(replay), again)

        run = tally.finish(history, late.count) if tally else None
    if printer.as_json and late.count:
        notify(late_arrivals(late.count), "yellow")
    if run and not printer.as_json:
        transcript.release()
        has_desk = any(character.help_in for character in cast)
        if run.heard or run.repeats:
            draw_summary(printer.screen, run, printer.take_model_summary(), has_desk)
    return run


def check_report(path: Path) -> None:
    check_destination(path)
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(path, "a report is an .html file")


def conclude(
    printer: Printer,
    cast: Sequence[Character],
    run: Rehearsal,
    forecast: Forecast | None,
    report: Path | None,
) -> None:
    """Print the forecast, and write the page if one is asked for."""
    if not printer.as_json:
        draw_forecast(printer.screen, run, forecast)
        printer.screen.flush()
    if report is None:
        return
    if run.already_replayed and report.is_file() and report.stat().st_size:
        # The earlier rehearsal may have been paid for, and this home cannot give it again.
        notify(f"These messages were already replayed, so {report} is left as it was.", "yellow")
    else:
        write_rehearsal(report, [character.name for character in cast], run, forecast)
        printer.say(("  Wrote ", "dim"), str(report))


def _erasures(replay: Replay) -> ErasureRows:
    return [list(replay.runner.store.rows(table)) for table in ERASURE_TABLES]
