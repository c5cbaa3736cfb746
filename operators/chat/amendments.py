"""Edits replace, and erasures remove."""

from collections.abc import Callable, Iterator

from reactivex import compose

from quarkmind.model.chat.events import Edit
from quarkmind.model.chat.tables import ChatTables, Line, Turns
from quarkmind.model.provenance import Erase
from quarkmind.operators.chat.history import find_line, slot
from quarkmind.operators.erasure import add_tombstones
from quarkmind.operators.stage import Operator, after, on


def amend_history(tables: ChatTables) -> Operator:
    """Apply edits and erasures to every copy of a line, and pass them on to the mind.

    Keyed by server. An erased line leaves a blank in the ring, and a tombstone.
    """

    def edit(event: Edit) -> Iterator[Edit]:
        line = find_line(tables, event.channel, event.id)
        if line and line.attention:
            tables.history[slot(event.channel, line.number)] = line.but(text=event.text)
        if line is None or set(line.attention.values()) - {"ambient"}:  # it may be remembered
            yield event
        _rewrite_copies(tables, lambda x: x.but(text=event.text) if x.id == event.id else x)

    def erase(event: Erase) -> None:
        add_tombstones(tables.tombstones, event)
        for name, line in tables.history.holding(event.messages + event.authors):
            if event.covers(line.sources):
                tables.history[name] = line.blank()
        _rewrite_copies(tables, lambda line: None if event.covers(line.sources) else line)
        if event.authors:
            _forget_people(tables, set(event.authors))

    return compose(on(Edit, edit), after(Erase, erase))


def _rewrite_copies(tables: ChatTables, rewrite: Callable[[Line], Line | None]) -> None:
    def rewritten(lines: tuple[Line, ...]) -> tuple[Line, ...]:
        return tuple(filter(None, map(rewrite, lines)))

    for name, state in tables.channel_states.items():
        if (waiting := rewritten(state.waiting)) != state.waiting:
            tables.channel_states[name] = state.but(waiting=waiting)
    for name, decision in tables.decisions.items():
        if (asked := rewritten(decision.asked)) != decision.asked:
            tables.decisions[name] = decision.but(asked=asked)


def _forget_people(tables: ChatTables, people: set[str]) -> None:
    for name, row in tables.conversations.items():
        turns = {pair: turn for pair, turn in row.turns.items() if people.isdisjoint(turn[:2])}
        names = {spelling: user for spelling, user in row.names.items() if user not in people}
        tables.conversations[name] = Turns(turns=turns, names=names)
    for name, allowance in tables.allowances.items():
        answers = [
            a._replace(people=tuple(sorted({*a.people} - people))) for a in allowance.answers
        ]
        tables.allowances[name] = allowance.but(answers=tuple(answers))
