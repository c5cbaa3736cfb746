"""Counts thanks in a server: two operators, a source and a sink of your own.

Run it alone with `python examples/karma.py`. Add it to every command with QUARKMIND_PLUGIN=karma.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from reactivex import compose
from reactivex import operators as ops

from quarkmind.api import (
    CHAT,
    DAY,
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
    Tick,
    Topic,
    Tumbling,
    Window,
    Windows,
    after,
    aggregate,
    branch,
    install,
    stage,
)


class Karma(Record):
    thanks: int = 0
    last_message: str = ""


class Milestone(Event):
    user: str
    thanks: int


class DailyThanks(Event):
    channel: str
    thanks: int


MILESTONES = Topic("karma.milestones", Milestone)
DAYS = Topic("karma.days", DailyThanks)


@dataclass(frozen=True)
class KarmaTables:
    karma: Table[Karma]


@dataclass(frozen=True)
class DailyTables:
    thanks_today: Table[Windows[int]]


def is_thanks(message: Message) -> bool:
    return "thank" in message.text.lower()


@stage(emits=Milestone)
def count_thanks(tables: KarmaTables) -> Operator:
    """Mark every third thanks that a person gets. Keyed by server; keeps a row for each person."""

    def count(message: Message) -> Iterator[Milestone]:
        for user in message.mentions if is_thanks(message) else ():
            karma = tables.karma.get(user, Karma())
            if karma.last_message != message.id:  # Discord may deliver a message twice
                karma = tables.karma[user] = Karma(thanks=karma.thanks + 1, last_message=message.id)
                if karma.thanks % 3 == 0:
                    yield Milestone(at=message.at, user=user, thanks=karma.thanks)

    return after(Message, count)


@stage(emits=DailyThanks)
def sum_each_day(tables: DailyTables) -> Operator:
    """Sum each channel's thanks over a UTC day. The sum comes at midnight, even in silence."""

    def as_record(window: Window[Message, int]) -> DailyThanks:
        return DailyThanks(at=window.end, channel=window.group, thanks=window.value)

    return compose(
        aggregate(
            Message,
            tables.thanks_today,
            Tumbling(DAY),
            by=lambda message: message.channel.id,
            zero=lambda _: 0,
            add=lambda count, message: count + is_thanks(message),
        ),
        branch(Window, ops.filter(lambda window: window.value > 0), ops.map(as_record)),
    )


CHAT_WITH_KARMA = CHAT.with_operator(
    count_thanks, tables=KarmaTables, writes={Milestone: MILESTONES}, first=True
).with_operator(sum_each_day, tables=DailyTables, writes={DailyThanks: DAYS}, first=True)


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
    elif isinstance(envelope.value, DailyThanks):
        print(f"Channel {envelope.value.channel} had {envelope.value.thanks} thanks that day.")


def setup() -> None:
    """Called at the start of any command, when QUARKMIND_PLUGIN names this module."""
    install(CHAT_WITH_KARMA)


if __name__ == "__main__":
    with Driver(CHAT_WITH_KARMA, sinks=[announce]) as driver:
        driver.run(thanks(7))
        driver.send(EVENTS, "history:example", Tick(at=DAY))
