"""Finds the passages that bear on a question. Prompts and `knowledge search` both use this."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from quarkmind.model.knowledge.records import Match, Passage, Query, pack_vector, unpack_vector
from quarkmind.model.questions import (
    asks,
    is_search_phrase,
    needs_looking_up,
    sentences,
    subject_terms,
)
from quarkmind.model.search import Index, IndexEntry, SearchTable
from quarkmind.operators.knowledge.tables import PASSAGES

TURNS = 6
_MOST_TERMS = 60  # of one turn
_EARLIER = 0.35  # the weight of the exchange before the question; it halves with each further one
_SHORT_TURN = 4  # terms; a longer turn spreads its weight, or an answer would drown the question
_LENGTH_POWER = 0.7  # a long question has many words that no answer would repeat

COVERED = 1.0
"""The coverage from which the help desk may speak."""
QUOTABLE = 0.7
"""That from which a passage is quoted to someone who asked, with no model to judge it."""
_RELEVANT_TO_A_QUESTION, _RELEVANT_TO_A_REMARK = 0.35, 0.7
_FOREIGN = 4  # terms that no passage has
_LEANED_ON = 2  # turns

_CANDIDATES, _MOST_MATCHES, _JUDGED = 100, 24, 3
_FROM_ITS_PAGE, _FROM_BESIDE_IT = 1, 0.3  # shares of the best score there
_LENT_BY_MEANING = 0.35  # of those: a page's passages are all near each other in meaning anyway
_OUTDONE = 0.7
_FIRST_PLACE = 2  # small, so that the best of one search beats what all of them find mediocre
_FLOOR = 0.35  # of the best score
_EARLIER_VECTORS = (0.3, 0.25, 0.1, 0.05)
_SIMILAR = 0.55  # the cosine that counts as a coverage of 1
_MOST_SENTENCES = 4

EMBEDDED_TURNS = len(_EARLIER_VECTORS)


def weighted_terms(question: str, earlier: Sequence[str], share: float = 1) -> dict[str, float]:
    """`share` scales the weight of the earlier turns."""
    weights = defaultdict(float, dict.fromkeys(subject_terms(question)[:_MOST_TERMS], 1.0))
    for turn, weight in _turns(earlier):
        found = subject_terms(turn)[:_MOST_TERMS]
        for term in found:
            weights[term] += share * weight * min(_SHORT_TURN / len(found), 1) ** 0.5
    return weights


def coverage(index: Index, query: Mapping[str, float], score: float) -> float:
    """A BM25 score against what the query could earn, so that no size of index changes its scale.

    A row that has every term of a short query once gets a little over 1.
    """
    rarity = index.rarity(query)
    # That of a term in a single row. One that no row has counts the same.
    rarest = math.log((max(len(index.entries), 1) + 1) / 1.5)
    wanted = sum(weight * min(rarity[term] / rarest, 1) for term, weight in query.items())
    return float(score / rarest / wanted**_LENGTH_POWER) if wanted > 0 else 0


def _turns(earlier: Sequence[str]) -> Iterator[tuple[str, float]]:
    for back, turn in enumerate(reversed(earlier[-TURNS:])):
        yield turn, _EARLIER * 0.5 ** (back // 2)


def find_passages(passages: SearchTable[Passage], query: Query) -> tuple[list[Match], float]:
    """The matches, best first, and their coverage. There are none if it is too low to matter.

    The question and each of its searches are ranked apart, and then merged by their places.
    """
    index, merged, covered = passages.index(PASSAGES), defaultdict[int, float](float), 0.0
    searches = (
        Query(
            question=f"{one.text}?", vectors=(one.vector,) * bool(one.vector), scopes=query.scopes
        )
        for one in query.searches
    )
    scores: dict[int, float] = {}
    for one in (query, *searches):
        ranked, its_coverage = _rank(index, one)
        covered, scores = max(covered, its_coverage), ranked | scores
        for place, number in enumerate(ranked):
            merged[number] += 1 / (place + _FIRST_PLACE)
    best = sorted(merged, key=lambda number: -merged[number])[:_MOST_MATCHES]
    return [
        Match(
            number=n, score=round(scores[n], 2), passage=passages[f"{PASSAGES}/{n}"].but(vector="")
        )
        for n in best
    ], covered


def _rank(index: Index, query: Query) -> tuple[dict[int, float], float]:
    """The scores of the passages that matter, best first, and their coverage."""
    weights = weighted_terms(query.question, query.earlier)
    if vector := _blend(query.vectors):
        scores = index.search_both(weights, vector, query.scopes, _CANDIDATES)
    else:
        scores = index.search(weights, query.scopes, _CANDIDATES)
    if not scores:
        return {}, 0
    scores = _with_their_pages(scores, index.entries, _LENT_BY_MEANING if vector else 1)
    ranked = sorted(scores, key=lambda number: -scores[number])[:_MOST_MATCHES]
    ranked = _answer_first(index, query, ranked)
    covered = _coverage(index, query, ranked[:_JUDGED])
    if not _is_relevant(index, query, covered, ranked[:_JUDGED]):
        return {}, covered
    least = _FLOOR * max(scores.values())
    return {n: scores[n] for n in ranked if n == ranked[0] or scores[n] >= least}, covered


def _with_their_pages(
    scores: Mapping[int, float], entries: Mapping[int, IndexEntry], share: float
) -> dict[int, float]:
    """An answer often stands beside the words that match. `scores` are best first."""
    best_of_page: dict[str, float] = {}
    raised = {}
    for number, score in scores.items():
        page = entries[number].channel
        beside = (
            scores[n]
            for n in (number - 1, number + 1)
            if n in scores and entries[n].channel == page
        )
        lent = _FROM_ITS_PAGE * best_of_page.setdefault(page, score)
        raised[number] = score + share * (lent + _FROM_BESIDE_IT * max(beside, default=0))
    return raised


def _answer_first(index: Index, query: Query, ranked: list[int]) -> list[int]:
    """People change the subject. If a passage covers the question by itself, it goes first."""
    alone = weighted_terms(query.question, ())
    if len(alone) < 2 or not query.earlier:
        return ranked
    own = dict(zip(ranked, index.scores(alone, ranked), strict=True))
    best = max(ranked, key=own.__getitem__)
    if coverage(index, alone, own[best]) >= COVERED and own[ranked[0]] < _OUTDONE * own[best]:
        return [best, *(number for number in ranked if number != best)]
    return ranked


def _is_relevant(index: Index, query: Query, covered: float, best: Sequence[int]) -> bool:
    """A question may lean on the turns before it. A remark must have a word in the passages."""
    described = needs_looking_up(query.question) and not query.is_small_talk
    asked = described or asks(query.question) or is_search_phrase(query.question)
    if covered >= (_RELEVANT_TO_A_QUESTION if asked else _RELEVANT_TO_A_REMARK):
        return True
    names = _names_in_foreign(index, query.question) if asks(query.question) else {}
    if names and coverage(index, names, max(index.scores(names, best))) >= QUOTABLE:
        return True
    if not (asks(query.question) or covered):
        return False
    turns = (weighted_terms(turn, ()) for turn in query.earlier[-_LEANED_ON:])
    return any(coverage(index, its, max(index.scores(its, best))) >= QUOTABLE for its in turns)


def _names_in_foreign(index: Index, question: str) -> dict[str, float]:
    """Someone who writes in another language still names things as the documents do."""
    rarity = index.rarity(["", *subject_terms(question)[:_MOST_TERMS]])
    unknown = rarity.pop("")
    known = {term: 1.0 for term, its in rarity.items() if its < unknown}
    return known if len(rarity) - len(known) >= max(_FOREIGN, len(rarity) / 2) else {}


def _coverage(index: Index, query: Query, best: Sequence[int]) -> float:
    by_words = max(
        coverage(index, weights, max(index.scores(weights, best))) for weights in _readings(query)
    )
    vector = unpack_vector(query.vectors[0]) if query.vectors else b""
    cosines = [cosine for n in best if (cosine := index.similarity(n, vector)) is not None]
    if not cosines:
        return round(by_words, 2)
    return round((by_words + 2 * max(cosines) / _SIMILAR) / 3, 2)


def _readings(query: Query) -> Iterator[dict[str, float]]:
    """The whole message; each question in it; and for "why?" and its kin, the conversation."""
    yield (whole := weighted_terms(query.question, ()))
    for sentence in [*filter(asks, sentences(query.question))][:_MOST_SENTENCES]:
        if 1 < len(found := subject_terms(sentence)) < len(whole):
            yield dict.fromkeys(found, 1)
    if not whole:
        yield from (weighted_terms(turn, ()) for turn in query.earlier[-_LEANED_ON:])


def _blend(vectors: Sequence[str]) -> bytes:
    """The question's direction, turned a little toward the turns before it."""
    parts = []
    for packed, weight in zip(vectors, (1, *_EARLIER_VECTORS), strict=False):
        values = array("b", unpack_vector(packed))
        scale = weight / (math.hypot(*values) or 1)
        parts.append([value * scale for value in values])
    return unpack_vector(pack_vector([*map(sum, zip(*parts, strict=True))]))
