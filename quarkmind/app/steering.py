"""An owner's say in a character's growth."""

from typing import Literal

from quarkmind.app import lookups
from quarkmind.app.backend.protocol import Backend
from quarkmind.model.chat.events import Growth
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.errors import InputError
from quarkmind.model.mind.growth import Personality
from quarkmind.model.topic import Envelope
from quarkmind.sinks.wall_clock import wall_clock


async def steer_growth(
    backend: Backend,
    character: str | None,
    server: str | None,
    change: Literal["freeze", "thaw", "rollback"],
) -> str:
    """Send the change, and say what it does. Freezing and thawing apply to every match."""
    if change == "rollback":
        seat = await lookups.one_seat(backend, character, server)
        grown = await lookups.row(backend, Personality, "mind.dispositions", seat.server, seat.key)
        standing = [one for one in (grown.evolutions if grown else ()) if not one.undone]
        if not standing:
            raise InputError(seat.key, "it has no evolution to undo")
        before = standing[-1].before
        seats = [seat]
        result = f"{seat.key} goes back to {before.dominant}, then {before.auxiliary}."
    else:
        seats = await lookups.seats(backend, character, server)
        names = ", ".join(sorted({seat.key for seat in seats}))
        result = f"The growth of {names} is {'frozen' if change == 'freeze' else 'thawed'}."
    await backend.publish(
        Envelope(EVENTS, seat.server, Growth(at=wall_clock(), character=seat.key, change=change))
        for seat in seats
    )
    return result
