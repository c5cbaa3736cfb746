"""Groups unanswered questions by their words, so that an owner sees which page to write."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from quarkmind.model.knowledge.records import Gap
from quarkmind.model.questions import subject_terms

_ALIKE = 0.45  # the cosine of two sets of terms


class GapGroup(NamedTuple):
    gaps: list[Gap]
    """The most typical first."""

    @property
    def question(self) -> str:
        return " ".join(self.gaps[0].question.split())

    @property
    def people(self) -> int:
        return len({source.author for gap in self.gaps for source in gap.sources})

    @property
    def last_at(self) -> int:
        return max(gap.at for gap in self.gaps)

    def other_wordings(self) -> list[str]:
        wordings = {(text := " ".join(g.question.split())).casefold(): text for g in self.gaps}
        return list(wordings.values())[1:]


def group_gaps(gaps: Iterable[Gap]) -> list[GapGroup]:
    """The most frequent first. A question joins the group whose first question is most like it."""
    groups: list[list[tuple[Gap, set[str]]]] = []
    begun_with: dict[str, list[int]] = {}
    # Short questions first: they name a subject without the story around it.
    for gap, its in sorted(((g, {*subject_terms(g.question)}) for g in gaps), key=_brevity):
        shared = Counter(place for term in sorted(its) for place in begun_with.get(term, ()))
        likeness = {p: n / (len(its) * len(groups[p][0][1])) ** 0.5 for p, n in shared.items()}
        place = max(likeness, key=likeness.__getitem__, default=None)
        if place is not None and likeness[place] >= _ALIKE and _enough(shared[place], its):
            groups[place].append((gap, its))
        else:
            for term in its:
                begun_with.setdefault(term, []).append(len(groups))
            groups.append([(gap, its)])
    found = [GapGroup([gap for gap, _ in group]) for group in groups]
    return sorted(found, key=lambda group: (-len(group.gaps), -group.last_at))


def _brevity(one: tuple[Gap, set[str]]) -> tuple[int, int]:
    return len(one[1]), one[0].at


def _enough(shared: int, its: set[str]) -> bool:
    """One shared word is chance, as in "reset my password" and "reset my router"."""
    return shared >= min(2, len(its))
