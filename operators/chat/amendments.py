"""Applies edits and erasures to the chat processor's rows."""

from collections.abc import Callable, Iterator

from reactivex import compose

from quarkmind.model.chat.events import Edit
from quarkmind.model.chat.tables import (
    Decision,
    KeyLines,
    Line,
    Lines,
    Membership,
    Quotes,
    Summary,
    SummaryRequest,
)
from quarkmind.model.durable import Burst, Pending
from quarkmind.model.provenance import Erase, Sources, Tombstone
from quarkmind.model.table import Row, Table
from quarkmind.operators.chat.history import History, slot
from quarkmind.operators.chat.key_lines import KEPT_FROM, weigh
from quarkmind.operators.chat.records import KeyLine
from quarkmind.operators.chat.turns import RecentTurns
from quarkmind.operators.durable.rate_limit import RateLimit
from quarkmind.operators.durable.request_reply import Requests
from quarkmind.operators.erasure import add_tombstones
from quarkmind.operators.stage import Operator, after, on, stage


@stage(emits=(Edit, KeyLine))
def amend_history(
    history: History,
    members: Table[Membership],
    turns: RecentTurns,
    answers: RateLimit,
    tombstones: Table[Tombstone],
) -> Operator:
    """Apply edits and erasures to history, and pass on those that the mind needs.

    Keyed by server. An erased line leaves a blank in the ring, and a tombstone.
    """

    def edit(event: Edit) -> Iterator[Edit | KeyLine]:
        line = history.find(event.channel, event.id)
        if line and line.attention:
            line = history.lines[slot(event.channel, line.number)] = _edited(line, event)
            if line.weight >= KEPT_FROM:
                yield KeyLine(line.at, event.channel, line)
        learning = any(member.character.learn_from for member in members.values())
        if line is None or learning or set(line.attention.values()) - {"ambient"}:
            yield event  # it may be remembered

    def erase(event: Erase) -> None:
        add_tombstones(tombstones, event)
        for name, line in history.lines.holding(event.messages + event.authors):
            if event.covers(line.sources):
                history.lines[name] = line.blank()
        if event.authors:
            turns.forget(set(event.authors))
            answers.forget(set(event.authors))

    return compose(on(Edit, edit), after(Erase, erase))


@stage()
def amend_copies(
    bursts: Table[Burst[Line]],
    decisions: Table[Pending[Decision]],
    quotes: Table[Quotes],
    key_lines: Table[KeyLines],
    summaries: Table[Summary],
    summary_requests: Requests[SummaryRequest],
) -> Operator:
    """Apply edits and erasures to every copy of a line, and drop the summaries drawn from it."""

    def amend(event: Edit | Erase) -> None:
        def touches(sources: Sources) -> bool:
            if isinstance(event, Erase):
                return event.covers(sources)
            return any(source.message == event.id for source in sources)

        def amended(lines: tuple[Line, ...]) -> tuple[Line, ...]:
            if isinstance(event, Erase):
                return tuple(line for line in lines if not touches(line.sources))
            return tuple(_edited(x, event) if x.id == event.id else x for x in lines)

        _rewrite(
            bursts, lambda row: row.but(items=items) if (items := amended(row.items)) else None
        )
        _rewrite(
            decisions,
            lambda row: row.but(request=row.request.but(asked=amended(row.request.asked))),
        )
        _rewrite(quotes, lambda row: row.but(lines=amended(row.lines)))
        _rewrite(
            key_lines,
            lambda row: row.but(
                panes={n: Lines(lines=amended(x.lines)) for n, x in row.panes.items()}
            ),
        )
        _rewrite(
            summaries,
            lambda row: row.but(parts=tuple(x for x in row.parts if not touches(x.sources))),
        )
        list(summary_requests.abandon(lambda request: touches(request.part.sources)))

    return compose(after(Edit, amend), after(Erase, amend))


def _edited(line: Line, edit: Edit) -> Line:
    images = line.images if edit.images is None else edit.images
    return line.but(text=edit.text, images=images, weight=weigh(edit.text, line.human, line.staff))


def _rewrite(table: Table[Row], rewrite: Callable[[Row], Row | None]) -> None:
    for name, row in table.items():
        if (changed := rewrite(row)) is None:
            del table[name]
        elif changed != row:
            table[name] = changed
