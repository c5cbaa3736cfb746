"""Which characters are in a server."""

from reactivex import compose

from quarkmind.model.chat.events import Join, Leave, Pause
from quarkmind.model.chat.tables import Allowance, ChatTables, Focus, Seat
from quarkmind.operators.flow.stage import Operator, after

_NO_FOCUS = Focus()
_UNUSED = Allowance()


def seat_characters(tables: ChatTables) -> Operator:
    """Follow joins, departures and pauses.

    Keyed by server. A character that leaves keeps its rows, so it loses nothing if it returns.
    """

    def join(event: Join) -> None:
        for other in tables.seats.keys() - set(event.cast) if event.cast else ():
            change(other, present=False)
        before = tables.seats.get(event.character.key)
        tables.seats[event.character.key] = Seat(
            server=event.server,
            character=event.character,
            user=event.user,
            mode=event.mode,
            paused=before.paused if before else False,
            decisions=before.decisions if before else 0,
        )

    def change(character: str, **changes: bool) -> None:
        if seat := tables.seats.get(character):
            tables.seats[character] = seat.but(**changes)

    return compose(
        after(Join, join),
        after(Leave, lambda event: change(event.character, present=False)),
        after(Pause, lambda event: change(event.character, paused=event.paused)),
    )


def present(tables: ChatTables) -> list[Seat]:
    return [seat for seat in tables.seats.values() if seat.present]


def focus_on(tables: ChatTables, channel: str, seat: Seat) -> Focus:
    return tables.focus.get(f"{channel}/{seat.key}", _NO_FOCUS)


def allowance_of(tables: ChatTables, seat: Seat) -> Allowance:
    return tables.allowances.get(seat.key, _UNUSED)
