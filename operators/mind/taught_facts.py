"""Finds the taught facts that bear on a question."""

from quarkmind.model.chat.decisions import Observation
from quarkmind.model.mind.memory import PUBLIC, Memory
from quarkmind.model.terms import terms
from quarkmind.operators.knowledge.queries import weighted_terms
from quarkmind.operators.mind.remembering import Memories, progress_of

_MOST_SHOWN = 3
_FLOOR = 0.3  # of the best score


def facts_for(memories: Memories, seen: Observation, question: str) -> list[Memory]:
    """Oldest first. They are ranked apart, so that no amount of hearsay can crowd one out."""
    taught = progress_of(memories, seen.character).taught
    if not taught:
        return []
    index = memories.table.index(seen.character)
    entries, scopes = index.entries, (PUBLIC, seen.channel.id)
    numbers = [n for n in taught if n in entries and entries[n].scope in scopes]
    query = weighted_terms(question, seen.thread_text)
    for term in terms(seen.persona.name):
        query.pop(term, None)
    ranked = sorted(zip(index.scores(query, numbers), numbers, strict=True), reverse=True)
    best = [n for score, n in ranked[:_MOST_SHOWN] if score > _FLOOR * ranked[0][0]]
    return [memories.table[f"{seen.character}/{number}"] for number in sorted(best)]
