"""Groups unanswered questions by subject, so that an owner sees which page to write."""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple, TypeAlias

from quarkmind.model.knowledge.records import Gap
from quarkmind.model.questions import subject_terms
from quarkmind.model.words import terms

_Subject: TypeAlias = tuple[str, ...]
_NEAR, _LONGEST_WORD = 3, 30
_MENTION, _WORD = re.compile(r"@\S+"), re.compile(r"\w+(?:\.\w+)*")
_NO_SUBJECT = frozenset(
    terms(
        """
        problem issue error work working use using still see seem show say make take go come give
        happen wrong right fix solve support time ago long back new old first last next already
        ever never always maybe even else anymore won haven same few cannot
        look find let keep tried got getting having able unable since though bit little ask answer
        troubleshooting guide day week month year hour
        """
    )
)


class GapGroup(NamedTuple):
    gaps: list[Gap]
    """The most typical first."""
    subject: str
    """The words that they share. Empty for a single question."""

    @property
    def question(self) -> str:
        return " ".join(self.gaps[0].question.split())

    @property
    def people(self) -> int:
        return len({source.author for gap in self.gaps for source in gap.sources})

    @property
    def disliked(self) -> int:
        return sum(gap.disliked for gap in self.gaps)

    @property
    def last_at(self) -> int:
        return max(gap.at for gap in self.gaps)

    def other_wordings(self) -> list[str]:
        wordings = {(text := " ".join(g.question.split())).casefold(): text for g in self.gaps}
        return list(wordings.values())[1:]


def group_gaps(gaps: Iterable[Gap]) -> list[GapGroup]:
    """The most frequent first.

    A subject is two terms that people, or their searches, put together. The one that says most of
    the questions left takes all that have both. One word is chance, as in "reset my password" and
    "reset my router", unless it is all that a question says.
    """
    kept = sorted(gaps, key=lambda gap: gap.at)
    texts = [[_terms(text) for text in (gap.question, *gap.searches)] for gap in kept]
    having = defaultdict[str, set[int]](set)
    for number, its in enumerate(texts):
        for term in chain(*its):
            having[term].add(number)
    together = Counter(pair for its in texts for pair in {*chain(*map(_pairs, its))})
    left, groups = set(range(len(kept))), []

    def members(subject: _Subject) -> set[int]:
        return having[subject[0]] & having[subject[-1]] & left

    def worth(subject: _Subject) -> float:
        """A term that most questions have, as the product's name is, says little."""
        rarity = min(math.log((len(kept) + 1) / len(having[term])) for term in subject)
        return len(members(subject)) * math.sqrt(together[subject]) * rarity * rarity

    queue = sorted((-worth(subject), subject) for subject, n in together.items() if n > 1)
    while queue:
        _, subject = heapq.heappop(queue)
        if len(its_members := members(subject)) < 2:
            continue
        if queue and (-worth(subject), subject) > queue[0]:  # others have taken some of them
            heapq.heappush(queue, (-worth(subject), subject))
            continue
        left -= its_members
        # A short question names a subject without the story around it.
        found = [
            kept[n] for n in sorted(its_members, key=lambda n: (_brevity(texts[n][0], subject), n))
        ]
        groups.append(GapGroup(found, _spelled(subject, found)))
    groups += (GapGroup([kept[number]], "") for number in sorted(left))
    return sorted(groups, key=lambda group: (-len(group.gaps), -group.last_at))


def _pairs(found: list[str]) -> Iterator[_Subject]:
    if len(found) == 1:
        yield (found[0],)
    for place, term in enumerate(found):
        yield from (tuple(sorted((term, other))) for other in found[place + 1 : place + 1 + _NEAR])


def _brevity(question: list[str], subject: _Subject) -> tuple[bool, int]:
    return not {*subject} <= {*question}, len(question)


def _terms(text: str) -> list[str]:
    found = subject_terms(_MENTION.sub(" ", text))
    return [term for term in found if term not in _NO_SUBJECT and not term.isdecimal()]


def _spelled(wanted: Sequence[str], gaps: Iterable[Gap]) -> str:
    """The terms as words, in the order in which they first stand."""
    texts = (text for gap in gaps for text in (*gap.searches, gap.question))
    found: dict[str, str] = {}
    for word in (word for text in texts for word in _WORD.findall(text)):
        if term := next((term for term in reversed(terms(word)) if term in wanted), None):
            found.setdefault(term, word.lower()[:_LONGEST_WORD])
    return " ".join(dict.fromkeys(found.values()))
