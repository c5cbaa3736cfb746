"""Counts thanks in a server: an operator, a source and a sink of your own.

Run it alone with `python examples/karma.py`. Add it to every command with QUARKMIND_PLUGIN=karma.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from quarkmind.api import (
    CHAT,
    EVENTS,
    Author,
    Driver,
    Envelope,
    Event,
    Message,
    Operator,
    Place,
    Record,
    Table,
    Topic,
    after,
    install,
)


class Karma(Record):
    thanks: int = 0
    last_message: str = ""


class Milestone(Event):
    user: str
    thanks: int


MILESTONES = Topic("karma.milestones", Milestone)


@dataclass(frozen=True)
class KarmaTables:
    karma: Table[Karma]


def count_thanks(tables: KarmaTables) -> Operator:
    """Mark every third thanks that a person gets. Keyed by server; keeps a row for each person."""

    def count(message: Message) -> Iterator[Milestone]:
        for user in message.mentions if "thank" in message.text.lower() else ():
            karma = tables.karma.get(user, Karma())
            if karma.last_message != message.id:  # Discord may deliver a message twice
                karma = tables.karma[user] = Karma(thanks=karma.thanks + 1, last_message=message.id)
                if karma.thanks % 3 == 0:
                    yield Milestone(at=message.at, user=user, thanks=karma.thanks)

    return after(Message, count)


CHAT_WITH_KARMA = CHAT.with_operator(
    count_thanks, tables=KarmaTables, writes={Milestone: MILESTONES}, first=True
)


def thanks(count: int, start: int = 0) -> Iterator[Envelope]:
    """A source is anything that yields envelopes, in order of time."""
    for number in range(start, start + count):
        message = Message(
            at=number * 1000,
            id=str(number),
            channel=Place(id="1", name="help"),
            author=Author(id="2", name="asker"),
            text="Thanks!",
            mentions=("3",),
        )
        yield Envelope(EVENTS, "history:example", message)


def announce(envelope: Envelope) -> None:
    """A sink is called with each record, once it is committed."""
    if isinstance(envelope.value, Milestone):
        print(f"User {envelope.value.user} has been thanked {envelope.value.thanks} times.")


def setup() -> None:
    """Called at the start of any command, when QUARKMIND_PLUGIN names this module."""
    install(CHAT_WITH_KARMA)


if __name__ == "__main__":
    with Driver(CHAT_WITH_KARMA, sinks=[announce]) as driver:
        driver.run(thanks(7))
