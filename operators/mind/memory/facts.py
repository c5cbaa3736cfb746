"""Which memories hold: the facts that were taught, and the later of two that differ."""

import re
from collections.abc import Mapping

from quarkmind.model.chat.decisions import Observation
from quarkmind.model.questions import subject_terms
from quarkmind.model.words import terms
from quarkmind.operators.knowledge.ranking import weighted_terms
from quarkmind.operators.mind.memory.recall import SAME_SITTING
from quarkmind.operators.mind.memory.remembering import progress_of
from quarkmind.operators.mind.memory.tables import Memories, Memory

_MOST_SHOWN = 3
_FLOOR = 0.3  # of the best score
_CHANGE = re.compile(
    r"\b(?:now|no longer|any ?more|instead|actually|correction|update[ds]?|changed?|moved|switched"
    r"|postponed|rescheduled|cancell?ed|renamed|new)\b|现在|改|搬|変更|変わ|변경",
    re.IGNORECASE,
)


def facts_for(memories: Memories, seen: Observation, question: str) -> list[Memory]:
    """Oldest first. They are ranked apart, so that no amount of hearsay can crowd one out."""
    taught = progress_of(memories, seen.character).taught
    if not taught:
        return []
    index = memories.index(seen.character)
    entries, scopes = index.entries, memories.scopes(seen.character, seen.showable)
    numbers = [n for n in taught if n in entries and entries[n].scope in scopes]
    query = weighted_terms(question, seen.thread_text)
    for term in terms(seen.persona.name):
        query.pop(term, None)
    ranked = sorted(zip(index.scores(query, numbers), numbers, strict=True), reverse=True)
    best = [n for score, n in ranked[:_MOST_SHOWN] if score > _FLOOR * ranked[0][0]]
    return [memories.memories[f"{seen.character}/{number}"] for number in sorted(best)]


def replaced(memories: Mapping[int, Memory]) -> set[int]:
    """Those that a later one of them restates differently.

    People can replace their own words, and staff anyone's. A stranger never replaces a rule.
    """
    facts = [
        (
            number,
            memory,
            set(subject_terms(_CHANGE.sub(" ", memory.text))),
            bool(_CHANGE.search(memory.text)),
        )
        for number, memory in sorted(memories.items())
        if memory.tells
    ]
    return {
        number
        for place, (number, old, was, _) in enumerate(facts)
        for _, new, now, announced in facts[place + 1 :]
        if (new.staff or new.author == old.author)
        and (announced or new.at - old.at > SAME_SITTING)
        and _restates(was, now, announced)
    }


def _restates(was: set[str], now: set[str], announced: bool) -> bool:
    shared, shorter = len(was & now), min(len(was), len(now))
    if was == now or not shared:
        return False
    return shared >= 0.4 * shorter if announced else shared >= max(2, 0.6 * shorter)
