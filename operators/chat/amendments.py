"""Applies edits and erasures to the chat processor's rows."""

from collections.abc import Callable, Iterator

from reactivex import compose

from quarkmind.model.chat.events import Edit
from quarkmind.model.chat.tables import Decision, Line, Membership, Turns
from quarkmind.model.durable import Burst, Pending
from quarkmind.model.provenance import Erase, Tombstone
from quarkmind.model.table import Table
from quarkmind.operators.chat.history import History, slot
from quarkmind.operators.durable.rate_limit import RateLimit
from quarkmind.operators.erasure import add_tombstones
from quarkmind.operators.stage import Operator, after, on, stage


@stage(emits=Edit)
def amend_history(
    history: History,
    members: Table[Membership],
    conversations: Table[Turns],
    bursts: Table[Burst[Line]],
    decisions: Table[Pending[Decision]],
    answers: RateLimit,
    tombstones: Table[Tombstone],
) -> Operator:
    """Apply edits and erasures to every copy of a line, and pass them on to the mind.

    Keyed by server. An erased line leaves a blank in the ring, and a tombstone.
    """

    def edit(event: Edit) -> Iterator[Edit]:
        line = history.find(event.channel, event.id)
        if line and line.attention:
            history.lines[slot(event.channel, line.number)] = line.but(text=event.text)
        learning = any(member.character.learn_from for member in members.values())
        if line is None or learning or set(line.attention.values()) - {"ambient"}:
            yield event  # it may be remembered
        rewrite_copies(lambda x: x.but(text=event.text) if x.id == event.id else x)

    def erase(event: Erase) -> None:
        add_tombstones(tombstones, event)
        for name, line in history.lines.holding(event.messages + event.authors):
            if event.covers(line.sources):
                history.lines[name] = line.blank()
        rewrite_copies(lambda line: None if event.covers(line.sources) else line)
        if event.authors:
            _forget_turns(conversations, set(event.authors))
            answers.forget(set(event.authors))

    def rewrite_copies(rewrite: Callable[[Line], Line | None]) -> None:
        for name, burst in bursts.items():
            if not (items := tuple(filter(None, map(rewrite, burst.items)))):
                del bursts[name]
            elif items != burst.items:
                bursts[name] = burst.but(items=items)
        for name, row in decisions.items():
            if (asked := tuple(filter(None, map(rewrite, row.request.asked)))) != row.request.asked:
                decisions[name] = row.but(request=row.request.but(asked=asked))

    return compose(on(Edit, edit), after(Erase, erase))


def _forget_turns(conversations: Table[Turns], people: set[str]) -> None:
    for name, row in conversations.items():
        turns = {pair: turn for pair, turn in row.turns.items() if people.isdisjoint(turn[:2])}
        names = {spelling: user for spelling, user in row.names.items() if user not in people}
        conversations[name] = Turns(turns=turns, names=names)
