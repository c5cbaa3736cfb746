"""A server's clock."""

from quarkmind.model.chat.events import Join, Message, Reaction, Typing
from quarkmind.model.chat.tables import ChatTables
from quarkmind.model.record import Event, Tick
from quarkmind.operators.durable.clock import keep_time
from quarkmind.operators.stage import Operator


def keep_server_time(tables: ChatTables) -> Operator:
    """Only what happens in the server moves its clock.

    An owner's command does not: it bears today's date, even when it is sent to last year's history.
    """
    kinds: tuple[type[Event], ...] = (Message, Reaction, Typing, Join, Tick)
    return keep_time(tables.clock, tables.deadlines, kinds, _time_of)


def _time_of(event: Event) -> int:
    return event.ingested or event.at if type(event) is Message else event.at
