"""Simple rules that stand in for a model, so that the chain runs without one.

What they produce is marked `heuristic`.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator
from importlib.resources import files

from quarkmind.model.character import DEFAULT_TERMS, Disposition
from quarkmind.model.words import content_words
from quarkmind.operators.mind.memory.tables import Memory

CUES = {
    term: frozenset(cues.split())
    for term, cues in tomllib.loads(
        files(__package__).joinpath("cues.toml").read_text(encoding="utf-8")
    ).items()
}
_FIRST_PERSON = frozenset(("i", "i'm", "i’m", "i've", "my", "we", "our"))
_TOPICS, _MOST_INSIGHTS = 4, 3


def importance(memory: Memory) -> int:
    """Out of 10: long lines matter more, and those in which people speak of themselves."""
    words = memory.text.casefold().split()
    personal = not memory.own and not _FIRST_PERSON.isdisjoint(words)
    return min(2 + len(words) // 6, 6) + 3 * personal


def insights(memories: Iterable[Memory], disposition: Disposition) -> Iterator[str]:
    """The words that others keep using: those that are a term's cues, or else any."""
    said = (re.sub(r"@\S+", "", memory.text) for memory in memories if not memory.own)
    lines = (dict.fromkeys(content_words(text)) for text in said)
    counts = Counter(word for words in lines for word in words if 3 <= len(word) <= 30)
    common = [word for word, _ in counts.most_common()]
    cued = [[w for w in common if w in cues][:_TOPICS] for cues in _cues(disposition).values()]
    themes = [words for words in sorted(cued, key=len, reverse=True) if len(words) > 1]
    for words in themes[:_MOST_INSIGHTS] or [[w for w in common[:_TOPICS] if counts[w] > 1]]:
        if words:
            yield f"Words that keep coming up around me: {', '.join(words)}."


def term(insight: str, disposition: Disposition) -> str | None:
    """The term with most cues in the insight, if it has two."""
    words = set(content_words(insight))
    hits = {name: len(words & cues) for name, cues in _cues(disposition).items()}
    best = max(hits, key=hits.__getitem__)
    return best if hits[best] > 1 else None


def _cues(disposition: Disposition) -> dict[str, frozenset[str]]:
    """A term that the owner has reworded has the words of its description for cues."""
    return {
        name: CUES[name] if DEFAULT_TERMS.get(name) == text else frozenset(content_words(text))
        for name, text in disposition.terms.items()
    }
