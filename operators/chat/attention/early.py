"""Mentions that overtake their character's join, as when producers partition differently."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, ClassVar

from quarkmind.model.chat.events import Join, Message
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.chat.attention.classes import Unheard
from quarkmind.operators.chat.history.intake import Threaded
from quarkmind.operators.chat.history.tables import History
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.stage import Operator, before, on, stage
from quarkmind.operators.tables.rules import InPlace, Times, Words

MOST_EARLY = 200

_ROW = "messages"


class Early(Record):
    """Mentions and DMs that came before any character was there to hear them."""

    wide: ClassVar[bool] = True

    messages: tuple[Message, ...] = ()


@dataclass(frozen=True)
class EarlyTables:
    early: Annotated[
        Table[Early],
        Words(
            within="messages",
            called="mention that no character has heard yet",
            edit=lambda one, _: one,
        ),
        InPlace(within="messages", of=lambda message: message.channel.id),
        Times(past=("at", "ingested")),
    ]


@stage()
def keep_early(tables: EarlyTables) -> Operator:
    """Keyed by server. Keeps the latest mentions that no character heard, without their words."""
    early = tables.early

    def keep(unheard: Unheard) -> None:
        message = unheard.message.but(text="", context=(), attachments=())
        early[_ROW] = Early(messages=(*early.get(_ROW, Early()).messages, message)[-MOST_EARLY:])

    return on(Unheard, keep)


@stage(emits=Threaded)
def hear_early(tables: EarlyTables, history: History, clock: Clock) -> Operator:
    """After a join, let the character hear those of them that were sent since it joined."""
    early = tables.early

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

    return before(Join, hear)
