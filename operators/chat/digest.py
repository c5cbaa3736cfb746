"""Ambient talk in brief, at no model call."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from quarkmind.model.chat.tables import Line
from quarkmind.model.words import content_words

_SPEAKERS = 6
_TOPICS = 6
_TELLING_LINES = 3
_SHORTEST_TOPIC = 3


class Digest(NamedTuple):
    summary: str
    """Who spoke, and about what."""
    telling: list[Line]


def digest(lines: Sequence[Line]) -> Digest:
    speakers = Counter(line.name for line in lines)
    names = {word for name in speakers for word in content_words(name)}
    vocabulary = [
        dict.fromkeys(w for w in content_words(line.text) if len(w) >= _SHORTEST_TOPIC)
        for line in lines
    ]
    counts = Counter(word for words in vocabulary for word in words if word not in names)
    topics = [word[:30] for word, count in counts.most_common(_TOPICS) if count > 1]

    # Each telling line is the one that covers most of the topics not yet covered.
    uncovered, chosen = set(topics), set[int]()
    for _ in range(min(_TELLING_LINES, len(lines))):
        best = max(
            (index for index in range(len(lines)) if index not in chosen),
            key=lambda index: (len(uncovered.intersection(vocabulary[index])), index),
        )
        chosen.add(best)
        uncovered.difference_update(vocabulary[best])

    who = ", ".join(f"{name} ({count})" for name, count in speakers.most_common(_SPEAKERS))
    if len(speakers) > _SPEAKERS:
        who += f" and {len(speakers) - _SPEAKERS} more"
    summary = f"from {who}" + (f"; about {', '.join(topics)}" if topics else "")
    return Digest(summary, [lines[index] for index in sorted(chosen)])
