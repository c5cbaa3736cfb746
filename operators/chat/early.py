"""Mentions that overtake their character's join, as when producers partition differently."""

from collections.abc import Iterator

from reactivex import compose

from quarkmind.model.chat.events import Join
from quarkmind.model.chat.tables import Early
from quarkmind.model.provenance import Erase
from quarkmind.model.table import Table
from quarkmind.operators.chat.history import History
from quarkmind.operators.chat.records import Threaded, Unheard
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.stage import Operator, after, on, stage

MOST_EARLY = 200

_ROW = "messages"


@stage()
def keep_early(early: Table[Early]) -> Operator:
    """Keyed by server. Keeps the latest mentions that no character heard, without their words."""

    def keep(unheard: Unheard) -> None:
        message = unheard.message.but(text="", context=(), attachments=())
        early[_ROW] = Early(messages=(*early.get(_ROW, Early()).messages, message)[-MOST_EARLY:])

    def erase(event: Erase) -> None:
        if row := early.get(_ROW):
            kept = (message for message in row.messages if not event.covers((message.source,)))
            early[_ROW] = Early(messages=tuple(kept))

    return compose(on(Unheard, keep), after(Erase, erase))


@stage(emits=Threaded)
def hear_early(early: Table[Early], history: History, clock: Clock) -> Operator:
    """After a join, let the character hear those of them that were sent since it joined."""

    def hear(join: Join) -> Iterator[Threaded]:
        key, messages = join.character.key, early.pop(_ROW, Early()).messages
        if others := tuple(one for one in messages if one.seen_by not in (None, key)):
            early[_ROW] = Early(messages=others)
        for message in messages:
            if message.seen_by in (None, key) and (message.ingested or message.at) >= join.at:
                line = history.find(message.channel.id, message.id)
                if line and line.author:
                    yield Threaded(
                        message.but(text=line.text, seen_by=key, ingested=clock.now()), line
                    )

    return after(Join, hear)
