"""An owner's say in a character's growth."""

from typing import Literal

from quarkmind.model.chat.events import Growth
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.errors import InputError
from quarkmind.model.topic import Envelope
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat import lookups
from quarkmind.wall_clock import wall_clock


async def steer_growth(
    backend: Backend,
    character: str | None,
    server: str | None,
    change: Literal["freeze", "thaw", "rollback"],
) -> str:
    """Send the change, and say what it does. Freezing and thawing apply to every match."""
    if change == "rollback":
        member = await lookups.one_member(backend, character, server)
        grown = await backend.row(lookups.GROWTH.dispositions, member.server, member.key)
        standing = [one for one in (grown.evolutions if grown else ()) if not one.undone]
        if not standing:
            raise InputError(member.key, "it has no evolution to undo")
        before = standing[-1].before
        chosen = [member]
        result = f"{member.key} goes back to {before.dominant}, then {before.auxiliary}."
    else:
        chosen = await lookups.memberships(backend, character, server)
        names = ", ".join(sorted({member.key for member in chosen}))
        result = f"The growth of {names} is {'frozen' if change == 'freeze' else 'thawed'}."
    await backend.publish(
        Envelope(
            EVENTS, member.server, Growth(at=wall_clock(), character=member.key, change=change)
        )
        for member in chosen
    )
    return result
