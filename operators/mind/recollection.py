"""The part of a prompt that comes from memory."""

from collections.abc import Iterator

from quarkmind.model.chat.decisions import Observation
from quarkmind.model.llm import CHARACTERS_PER_TOKEN
from quarkmind.model.mind.memory import PUBLIC, Memory, Relationship, spell_day
from quarkmind.model.provenance import NEAREST, Source, Sources
from quarkmind.model.record import DAY, HOUR
from quarkmind.operators.mind.recall import recall
from quarkmind.operators.mind.remembering import Memories
from quarkmind.operators.prompting.templates import plain_name, quote

_RECALLED = 10
_LONGEST_MEMORY = 400
_PEOPLE = 3


def recollect(memories: Memories, seen: Observation) -> tuple[str, Sources]:
    """Who is asking and what bears on the talk, within the budget; and where that came from."""
    room = seen.persona.perception.memory_tokens * CHARACTERS_PER_TOKEN
    shown, lines, sources = set(seen.shown), [], list[Source]()
    for text, memory in _candidates(memories, seen):
        if memory and memory.kind == "episode":
            if memory.sources[0].message in shown:
                continue
            shown.add(memory.sources[0].message)
        line = quote(text)
        if len(line) < room:
            room -= len(line) + 1
            lines.append(line)
            sources += (*memory.sources, *memory.drawn_from[:NEAREST]) if memory else ()
    return "\n".join(lines), tuple(sources)


def retell(memory: Memory) -> str:
    text = memory.text[:_LONGEST_MEMORY] + "…" * (len(memory.text) > _LONGEST_MEMORY)
    who = "(you)" if memory.own else plain_name(memory.speaker)
    return f"{who}: {text}" if memory.kind == "episode" else f"(your {memory.kind}): {text}"


def _candidates(memories: Memories, seen: Observation) -> Iterator[tuple[str, Memory | None]]:
    scopes, moments = (PUBLIC, seen.channel.id), list[Memory | None]()
    for person, name in list(seen.people.items())[-_PEOPLE:]:
        known = memories.relationships.get(f"{seen.character}/{person}")
        yield f"{plain_name(name)} {_acquaintance(known, seen.at)}", None
        if known:
            moments += [memories.table.get(f"{seen.character}/{n}") for _, n in known.moments]
    asker = next(reversed(seen.people.values()), "")
    found = recall(memories.table, seen.character, seen.topic, scopes, _RECALLED, asker)
    relevant = [memory for _, memory in found]
    # The best matches, then an insight and a shared moment, then whatever else fits.
    insights = [memory for memory in relevant[4:] if memory.kind == "insight"][:1]
    shared = [m for m in moments if m and m.scope in scopes and seen.at - m.at > HOUR][:1]
    rest = [memory for memory in relevant[4:] if memory not in insights]
    for memory in (*relevant[:4], *insights, *shared, *rest):
        yield f"{spell_day(memory.at // DAY)}, {retell(memory)}", memory


def _acquaintance(known: Relationship | None, at: int) -> str:
    if known is None or at - known.first_at < HOUR:
        return "is new to you."
    since = spell_day(known.first_at // DAY)
    if known.days == 1:
        return f"first spoke to you on {since}."
    return f"has talked with you on {known.days} days since {since} ({known.messages} messages)."
