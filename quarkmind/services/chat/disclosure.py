"""Showing a person what is held about them."""

from collections.abc import Collection

from quarkmind.model.chat.help_desk import Notice
from quarkmind.model.chat.tables import Line
from quarkmind.model.knowledge.records import Gap
from quarkmind.model.mind.memory import Person, Relationship
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat import lookups
from quarkmind.services.chat.reminders import reminders_of
from quarkmind.services.chat.visibility import Visibility


async def held_about(
    backend: Backend, key: str, character: str, person: str, readable: Collection[str]
) -> list[tuple[int, str]]:
    """Their own words, and what was drawn from them, in order of time.

    What comes from a channel that is not `readable` is listed without its words.
    """
    memories = await lookups.memories(backend, key, character)
    visible = Visibility.of(readable, memories.values())

    def words(text: str, shown: bool) -> str:
        return text if shown else "(from a channel that you cannot read)"

    held: dict[str, tuple[int, str]] = {}
    async for row in backend.rows("chat.history", key):
        line = Line.model_validate_json(row.payload or b"")
        if line.author == person:
            text = words(line.text, row.name.partition("/")[0] in readable)
            held[line.id] = line.at, f"recent message: {text}"
    for name, memory in memories.holding([person]):
        text = words(memory.text, visible.shows(memory))
        theirs = [source for source in memory.sources if source.author == person]
        if theirs and memory.kind == "episode":
            held[theirs[0].message] = memory.at, f"remembered message: {text}"
        elif theirs:
            held[name] = memory.at, f"{memory.kind} drawn partly from your words: {text}"
    async for row in backend.rows("mind.core.gaps", key):
        gap = Gap.from_json(row.payload or b"")
        if gap.character == character and any(s.author == person for s in gap.sources):
            text = words(gap.question, gap.channel in readable)
            held[row.name] = gap.at, f"question that it could not answer: {text}"
    async for row in backend.rows("chat.core.notices", key):
        notice = Notice.from_json(row.payload or b"")
        for source in notice.sources if notice.character == character else ():
            if source.author == person:
                held[f"notice/{source.message}"] = (
                    source.at,
                    f"message that it answers from: {notice.origin}",
                )
    for reminder in await reminders_of(backend, key, character, person):
        held[reminder.name] = reminder.source.at, f"reminder: {reminder.text}"
    if named := await lookups.row(backend, Person, "mind.core.people", key, person):
        held["names"] = named.named_at, f"names: {', '.join(named.names)}"
    known = await lookups.row(
        backend, Relationship, "mind.relationships", key, f"{character}/{person}"
    )
    if known:
        held[""] = known.first_at, f"first of {known.messages} messages to it, on {known.days} days"
    return sorted(held.values())
