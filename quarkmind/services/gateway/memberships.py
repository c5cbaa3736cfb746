"""Reading where a character is, from the chat processor's tables."""

from quarkmind.model.chat.tables import Membership
from quarkmind.services.backend.protocol import Backend


async def live_memberships(backend: Backend, character: str) -> list[Membership]:
    """Of servers and DMs alike."""
    rows = [row async for row in backend.rows("chat.seats") if row.name == character]
    members = (Membership.from_json(row.payload or b"") for row in rows)
    return [member for member in members if member.live and member.present]
