"""Reading where a character is, from the chat processor's tables."""

from quarkmind.model.chat.tables import Channel, Membership
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat import lookups


async def live_memberships(backend: Backend, character: str) -> list[Membership]:
    """Of servers and DMs alike."""
    rows = [row async for row in backend.rows("chat.seats") if row.name == character]
    members = (Membership.from_json(row.payload or b"") for row in rows)
    return [member for member in members if member.live and member.present]


async def is_dm(backend: Backend, key: str) -> bool:
    channel = await lookups.row(backend, Channel, "chat.channels", key, key)
    return channel is not None and channel.place.kind == "dm"
