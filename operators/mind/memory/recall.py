"""Finds the memories that bear on some words. Prompts and `memory search` both use this."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from quarkmind.model.record import DAY, MINUTE
from quarkmind.model.search import IndexEntry, SearchTable
from quarkmind.model.wording import shorten
from quarkmind.model.words import terms, words
from quarkmind.operators.knowledge.ranking import coverage, weighted_terms
from quarkmind.operators.mind.memory.tables import INSIGHT, Memory, Person
from quarkmind.operators.prompting import label

SAME_SITTING = 30 * MINUTE

_MATCHES = 60
# A match lends part of its score to the turns around it, and all of it to the answer it asks for.
_LENT = {-4: 0.15, -3: 0.15, -2: 0.3, -1: 0.25, 1: 0.25, 2: 0.3, 3: 0.15, 4: 0.15}
_LENT_BY_A_QUESTION = _LENT | {1: 1.0}
_NAMED_SPEAKER = 2.0
_NAME_IN_TEXT = 0.2  # a name is mostly in what others say to that person
_EARLIER_TURNS = 0.3  # against their weight in a search of documents: talk drifts faster
_OPENS_A_SITTING = 1.3  # people bring their news first
_SUBSTANCE = 0.2  # the power of a memory's length: "me too" is never the answer
_IMPORTANCE, _RECENCY, _RECENCY_HALF_LIFE = 0.2, 0.05, 30 * DAY
_FIRST_PERSON = frozenset(("i", "me", "my", "mine", "we", "our"))
LONGEST_MEMORY = 400


class Cue(NamedTuple):
    """What to recall by."""

    text: str
    scopes: Collection[str] | None = None
    """None, which is for the owner alone, finds private memories too."""
    earlier: Sequence[str] = ()
    asker: str = ""
    """Their id."""
    without: Collection[str] = ()
    """The messages that are in view already."""
    least: float = 0
    """The coverage below which nothing is recalled."""


class Recalled(NamedTuple):
    ranked: list[tuple[int, float]]
    """Each memory's number and score, best first."""
    told: float = 0
    """The coverage without its own lines and people's questions, which answer nothing."""


def recall(
    memories: SearchTable[Memory],
    character: str,
    query: str,
    scopes: Collection[str] | None,
    limit: int,
    people: Mapping[str, Person] = {},
) -> list[tuple[int, Memory]]:
    """The best memories with their numbers.

    An insight takes the last place if it ranks, so that summaries never crowd out what was said.
    """
    entries = memories.index(character).entries
    ranked = [n for n, _ in rank_memories(memories, people, character, Cue(query, scopes)).ranked]
    insights = [number for number in ranked[:limit] if entries[number].channel == INSIGHT]
    said = [number for number in ranked if entries[number].channel != INSIGHT]
    chosen = (said[: limit - bool(insights)] + insights)[:limit]
    return [(number, memories[f"{character}/{number}"]) for number in chosen]


def rank_memories(
    memories: SearchTable[Memory], people: Mapping[str, Person], character: str, cue: Cue
) -> Recalled:
    """By relevance, then by who spoke, importance and recency."""
    index, asked = memories.index(character), set(terms(cue.text))
    entries, own_name = index.entries, terms(character)  # it is in every mention, and says nothing
    query = weighted_terms(cue.text, cue.earlier, _EARLIER_TURNS) or dict.fromkeys(sorted(asked), 1)
    query = {term: weight for term, weight in query.items() if term not in own_name} or query

    def search() -> dict[int, float]:
        found = index.search(query, cue.scopes, _MATCHES + len(cue.without))
        return {n: score for n, score in found.items() if entries[n].message not in cue.without}

    matches = search()
    near = _with_neighbours(matches, entries)
    speakers = {entries[n].author: entries[n].speaker for n in near}
    names = {
        one: its
        for one, name in speakers.items()
        if (its := asked & _name_terms(one, name, people))
    }
    named = {author for author, its in names.items() if its - {*own_name}}
    if spoken := query.keys() & {term for its in names.values() for term in its}:
        query |= dict.fromkeys(spoken, _NAME_IN_TEXT)
        matches = search()
        near = _with_neighbours(matches, entries)
    if not matches:
        return Recalled([])
    direct = {term: weight for term, weight in query.items() if term in asked} or query
    own = dict(zip(matches, index.scores(direct, matches), strict=True))
    telling = max((value for number, value in own.items() if entries[number].tells), default=0)
    covered, told = (coverage(index, direct, one) for one in (max(own.values()), telling))
    if covered < cue.least:
        return Recalled([], told)
    if cue.asker and not (named and _FIRST_PERSON.isdisjoint(words(cue.text))):
        named.add(cue.asker)
    newest = max(entries[number].at for number in matches)

    def score(number: int, relevance: float) -> float:
        entry, earlier = entries[number], entries.get(number - 2)
        value: float = relevance * (1 + entry.length) ** _SUBSTANCE
        if entry.author in named:
            value *= _NAMED_SPEAKER
        if earlier is None or entry.at - earlier.at > SAME_SITTING:
            value *= _OPENS_A_SITTING
        fresh: float = 0.5 ** ((newest - entry.at) / _RECENCY_HALF_LIFE) if entry.at < newest else 1
        return value * (1 + _IMPORTANCE * entry.importance + _RECENCY * fresh)

    scores = [
        (n, score(n, its)) for n, its in near.items() if entries[n].message not in cue.without
    ]
    return Recalled(sorted(scores, key=itemgetter(1, 0), reverse=True), told)


def _name_terms(author: str, speaker: str, people: Mapping[str, Person]) -> frozenset[str]:
    known = people.get(author) if author else None
    return _terms_of(speaker, *(known.names if known else ()))


@lru_cache(maxsize=4096)
def _terms_of(*names: str) -> frozenset[str]:
    return frozenset(terms(" ".join(names)))


def _with_neighbours(
    matches: Mapping[int, float], entries: Mapping[int, IndexEntry]
) -> dict[int, float]:
    relevance: dict[int, float] = defaultdict(float)
    for number, score in matches.items():
        relevance[number] += score
        match = entries[number]
        if match.channel == INSIGHT:
            continue
        for step, share in (_LENT_BY_A_QUESTION if match.asks else _LENT).items():
            near = entries.get(number + step)
            if (
                near
                and near.channel == match.channel
                and abs(near.at - match.at) < SAME_SITTING
                and near.scope == match.scope
            ):
                relevance[number + step] += score * share
    return relevance


def retell(memory: Memory, who: str = "") -> str:
    text = shorten(memory.text, LONGEST_MEMORY)
    if memory.kind != "episode":
        return f"(your {memory.kind}){who}: {text}"
    return f"{'(you)' if memory.own else who or label(memory.speaker, '', memory.staff)}: {text}"
