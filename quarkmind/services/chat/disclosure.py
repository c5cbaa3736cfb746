"""Showing a person what is held about them."""

from quarkmind.model.chat.help_desk import Notice
from quarkmind.model.chat.tables import Line
from quarkmind.model.knowledge.records import Gap
from quarkmind.model.mind.memory import PUBLIC, Person, Relationship
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat import lookups


async def held_about(
    backend: Backend, key: str, character: str, person: str
) -> list[tuple[int, str]]:
    """Their own words, and what was drawn from them in public, in order of time."""
    held: dict[str, tuple[int, str]] = {}
    async for row in backend.rows("chat.history", key):
        line = Line.model_validate_json(row.payload or b"")
        if line.author == person:
            held[line.id] = line.at, f"recent message: {line.text}"
    for name, memory in (await lookups.memories(backend, key, character)).holding([person]):
        theirs = [source for source in memory.sources if source.author == person]
        if theirs and memory.kind == "episode":
            held[theirs[0].message] = memory.at, f"remembered message: {memory.text}"
        elif theirs and memory.scope in (PUBLIC, key):  # they may since have lost a private channel
            held[name] = memory.at, f"{memory.kind} drawn partly from your words: {memory.text}"
    async for row in backend.rows("mind.gaps", key):
        gap = Gap.from_json(row.payload or b"")
        if gap.character == character and any(s.author == person for s in gap.sources):
            held[row.name] = gap.at, f"question that it could not answer: {gap.question}"
    async for row in backend.rows("chat.notices", key):
        notice = Notice.from_json(row.payload or b"")
        for source in notice.sources if notice.character == character else ():
            if source.author == person:
                held[f"notice/{source.message}"] = (
                    source.at,
                    f"message that it answers from: {notice.origin}",
                )
    if named := await lookups.row(backend, Person, "mind.people", key, person):
        held["names"] = named.named_at, f"names: {', '.join(named.names)}"
    known = await lookups.row(
        backend, Relationship, "mind.relationships", key, f"{character}/{person}"
    )
    if known:
        held[""] = known.first_at, f"first of {known.messages} messages to it, on {known.days} days"
    return sorted(held.values())
