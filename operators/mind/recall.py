"""Finding the memories that bear on some words. Prompts and `memory search` both use this."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Mapping

from quarkmind.model.mind.memory import INSIGHT, Memory
from quarkmind.model.record import DAY, MINUTE
from quarkmind.model.search import IndexEntry, SearchTable
from quarkmind.model.words import content_words

_MATCHES = 40
_SAME_SITTING = 30 * MINUTE
# A match lends part of its score to the turns around it, and all of it to the answer it asks for.
_LENT = {-4: 0.15, -3: 0.15, -2: 0.3, -1: 0.25, 1: 0.25, 2: 0.3, 3: 0.15, 4: 0.15}
_LENT_BY_A_QUESTION = _LENT | {1: 1.0}
_NAMED_SPEAKER = 2.0
_OPENS_A_SITTING = 1.3  # people bring their news first
_SUBSTANCE = 0.2  # the power of a memory's length: "me too" is never the answer
_IMPORTANCE, _RECENCY, _RECENCY_HALF_LIFE = 0.2, 0.05, 30 * DAY


def recall(
    memories: SearchTable[Memory],
    character: str,
    query: str,
    scopes: Collection[str] | None,
    limit: int,
    asker: str = "",
) -> list[tuple[int, Memory]]:
    """The best memories with their numbers: by relevance, then importance and recency.

    An insight takes the last place if it ranks, so that summaries never crowd out what was said.
    With no scopes, which is for the owner alone, private memories count too.
    """
    index, words = memories.index(character), dict.fromkeys(content_words(query))
    own_name = content_words(character)  # it is in every mention, and says nothing
    matches = index.search([w for w in words if w not in own_name] or words, scopes, _MATCHES)
    if not matches:
        return []
    cards = index.cards
    relevance = _with_neighbours(matches, cards)
    speakers = {cards[number].speaker for number in relevance}
    named = {s for s in speakers if s == asker.casefold() or words.keys() & content_words(s)} - {""}
    newest = max(cards[number].at for number in matches)

    def score(number: int) -> tuple[float, int]:
        card, earlier = cards[number], cards.get(number - 2)
        value = relevance[number] * (1 + card.length) ** _SUBSTANCE
        if card.speaker in named:
            value *= _NAMED_SPEAKER
        if earlier is None or card.at - earlier.at > _SAME_SITTING:
            value *= _OPENS_A_SITTING
        fresh = 0.5 ** (max(newest - card.at, 0) / _RECENCY_HALF_LIFE)
        return value * (1 + _IMPORTANCE * card.importance + _RECENCY * fresh), number

    ranked = heapq.nlargest(2 * limit, relevance, key=score)
    insights = [number for number in ranked[:limit] if cards[number].channel == INSIGHT]
    said = [number for number in ranked if cards[number].channel != INSIGHT]
    chosen = (said[: limit - bool(insights)] + insights)[:limit]
    return [(number, memories[f"{character}/{number}"]) for number in chosen]


def _with_neighbours(
    matches: Mapping[int, float], cards: Mapping[int, IndexEntry]
) -> dict[int, float]:
    relevance: dict[int, float] = defaultdict(float)
    for number, score in matches.items():
        relevance[number] += score
        scope, channel, at, *_, asks = cards[number]
        if channel == INSIGHT:
            continue
        for step, share in (_LENT_BY_A_QUESTION if asks else _LENT).items():
            near = cards.get(number + step)
            if (
                near
                and near.channel == channel
                and abs(near.at - at) < _SAME_SITTING
                and near.scope == scope
            ):
                relevance[number + step] += score * share
    return relevance
