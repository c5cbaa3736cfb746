"""A fact that moderators taught is a source like any passage."""

from collections.abc import Sequence

from quarkmind.model.chat.decisions import Observation
from quarkmind.model.knowledge.records import Found, Match, Passage
from quarkmind.model.questions import subject_terms
from quarkmind.model.words import terms
from quarkmind.operators.knowledge.ranking import COVERED
from quarkmind.operators.mind.memory.facts import facts_for
from quarkmind.operators.mind.memory.tables import Memories

TAUGHT_ORIGIN = "taught by the moderators"


def with_facts(
    found: Found, memories: Memories, seen: Observation, queries: Sequence[str]
) -> Found:
    """A fact goes first if it has half the terms of the question, or of a search for it."""
    facts = {
        fact.sources[0].message: fact
        for query in queries
        for fact in facts_for(memories, seen, query)
        if _covers({*terms(fact.text)}, subject_terms(query))
    }
    if not facts:
        return found
    passages = (
        Passage(origin=TAUGHT_ORIGIN, text=fact.text, sources=fact.sources, scope=f"/{fact.scope}")
        for fact in facts.values()
    )
    matches = (Match(number=-n, score=0, passage=one) for n, one in enumerate(passages, 1))
    return found.but(matches=(*matches, *found.matches), coverage=max(found.coverage, COVERED))


def _covers(fact: set[str], wanted: list[str]) -> bool:
    return len(fact.intersection(wanted)) >= max(len(wanted) / 2, min(len(wanted), 2), 1)
