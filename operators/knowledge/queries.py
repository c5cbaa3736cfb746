"""A question and the turns before it, as weighted terms; and how well a match covers it."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from quarkmind.model.questions import subject_terms
from quarkmind.model.search import Index

TURNS = 6
_MOST_TERMS = 60  # of one turn
_EARLIER = 0.35  # the weight of the exchange before the question; it halves with each further one
_SHORT_TURN = 4  # terms; a longer turn spreads its weight, or an answer would drown the question
_LENGTH_POWER = 0.7  # a long question has many words that no answer would repeat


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
