"""The part of a prompt that comes from memory."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby, takewhile

from quarkmind.model.chat.decisions import Observation
from quarkmind.model.mind.records import DispositionWeights
from quarkmind.model.provenance import NEAREST, Sources, one_for_each_author
from quarkmind.model.questions import asks, subject_terms
from quarkmind.model.record import HOUR
from quarkmind.model.wording import ago, local_date
from quarkmind.model.words import estimate_tokens
from quarkmind.operators.mind.memory.facts import facts_for, replaced
from quarkmind.operators.mind.memory.recall import (
    LONGEST_MEMORY,
    Cue,
    Recalled,
    rank_memories,
    retell,
)
from quarkmind.operators.mind.memory.remembering import progress_of
from quarkmind.operators.mind.memory.tables import (
    TAUGHT,
    Memories,
    Memory,
    Person,
    Relationship,
)
from quarkmind.operators.prompting import label, plain_name, quote

_MOST_RECALLED, _MOST_INSIGHTS, _PEOPLE = 50, 3, 3
_FLOOR = 0.2  # of the best score
_RELEVANT_TO_A_QUESTION, _RELEVANT_TO_A_REMARK = 0.15, 0.5  # coverage
_TODAY = 12 * HOUR
_HEADING_TOKENS, _SPEAKER_TOKENS = 9, 3
_REPLACED = " [older: a later line replaces it where they differ]"
_TAUGHT = "Taught by the moderators, and true whatever anyone else has said:"


class Recollection:
    """The memories that bear on an observation, taken best first as room is offered."""

    def __init__(self, memories: Memories, seen: Observation, question: str) -> None:
        self._memories, self._seen = memories, seen
        self._taken: dict[int, Memory] = {}
        self._facts = facts_for(memories, seen, question)
        self._days: set[str] = set()
        self._left = seen.persona.perception.memory_tokens
        self._asked = bool(seen.asked) and asks(question)
        self._ranked, self.told = self._rank(question)

    def fill(self, room: int, spare: int, only_news: bool = False) -> int:
        """Take more, and return the tokens used.

        `room` is for what may answer a question. The rest only gets `spare`: what a remark calls to
        mind, a shared moment, and today's talk in this channel, which the conversation has covered.
        `only_news` leaves out its own lines and people's questions, which add nothing to passages.
        """
        used = 0
        for number, answers in self._ranked:
            left = min(self._left, room, room if answers else spare) - used
            if number in self._taken or left <= _SPEAKER_TOKENS:
                continue
            memory = self._memories.memories[f"{self._seen.character}/{number}"]
            # Nobody asked it there, so it passes on no hearsay.
            if memory.channel == TAUGHT or (self._seen.help_desk and not memory.staff):
                continue
            if only_news and not memory.tells:
                continue
            day = local_date(memory.at, self._seen.timezone)
            cost = estimate_tokens(memory.text[:LONGEST_MEMORY]) + _SPEAKER_TOKENS
            cost += _HEADING_TOKENS * (day not in self._days)
            if cost <= left:
                self._taken[number], used = memory, used + cost
                self._days.add(day)
        self._left -= used
        return used

    def shed(self) -> bool:
        """Give up the last that was taken, if there is one."""
        return bool(self._taken and self._taken.popitem())

    @property
    def sources(self) -> Sources:
        return tuple(s for m in self.shown for s in (*m.sources, *m.drawn_from[:NEAREST]))

    @property
    def shown(self) -> list[Memory]:
        return [*self._facts, *self._taken.values()]

    def people(self) -> str:
        """How long it has known those who ask, and what they used to be called."""
        seen, lines = self._seen, []
        for person, name in list(seen.people.items())[-_PEOPLE:]:
            known = self._memories.relationships.get(f"{seen.character}/{person}")
            who = label(name, person, person in seen.staff, person in self._namesakes())
            named = self._memories.people.get(person)
            if former := [plain_name(n) for n in (named.names if named else ()) if n != name]:
                who += f" (formerly {', '.join(former)})"
            lines.append(quote(f"{who} {_acquaintance(known, seen)}"))
        return "\n".join(lines)

    def text(self) -> str:
        """In order of time, under each day's date and age."""
        seen, old, namesakes, lines = self._seen, replaced(self._taken), self._namesakes(), []
        in_order = sorted(self._taken.items(), key=lambda item: (item[1].at, item[0]))
        for day, group in groupby(in_order, lambda item: local_date(item[1].at, seen.timezone)):
            that_day = list(group)
            lines.append(f"{day}, {ago(seen.at - that_day[-1][1].at)}:")
            for number, memory in that_day:
                name = self._present_name(memory)
                who = label(name, memory.author, memory.staff, memory.author in namesakes)
                who += f" (then {plain_name(memory.speaker)})" * (name != memory.speaker)
                lines.append(quote(retell(memory, who + _REPLACED * (number in old))))
        if self._facts:
            lines += [_TAUGHT, *(quote(fact.text) for fact in self._facts)]
        return "\n".join(lines)

    def _rank(self, question: str) -> tuple[list[tuple[int, bool]], float]:
        """Each candidate, with whether it may answer what was asked; and `Recalled.told`."""
        memories, seen = self._memories, self._seen
        ranked, told = Recalled([])
        if subject_terms(question) or self._asked:
            asker = next(reversed(seen.people), "")
            least = _RELEVANT_TO_A_QUESTION if self._asked else _RELEVANT_TO_A_REMARK
            scopes = memories.scopes(seen.character, seen.showable)
            cue = Cue(question, scopes, seen.thread_text, asker, frozenset(seen.shown), least)
            ranked, told = rank_memories(memories.memories, memories.people, seen.character, cue)
        found, best = [], ranked[:_MOST_RECALLED]
        for number, _ in takewhile(lambda one: one[1] >= _FLOOR * ranked[0][1], best):
            entry = memories.index(seen.character).entries[number]
            recent = entry.channel == seen.channel.id and seen.at - entry.at < _TODAY
            found.append((number, self._asked and not recent))
        return [*found, *((n, False) for n in self._moments())], told

    def _moments(self) -> Iterator[int]:
        """One that it shared with the last to ask, on another day."""
        seen = self._seen
        known = self._memories.relationships.get(
            f"{seen.character}/{next(reversed(seen.people), '')}"
        )
        for _, number in known.moments if known else ():
            memory = self._memories.get(seen.character, number)
            if memory and seen.showable.allows(memory.scope) and seen.at - memory.at > _TODAY:
                if memory.sources[0].message not in seen.shown:
                    yield number
                return

    def _present_name(self, memory: Memory) -> str:
        if memory.own or not memory.author:
            return memory.speaker
        known: Person | None = self._memories.people.get(memory.author)
        return self._seen.people.get(memory.author) or (
            known.names[-1] if known else memory.speaker
        )

    def _namesakes(self) -> set[str]:
        said = (memory for memory in self._taken.values() if memory.author and not memory.own)
        return _sharing_a_name({m.author: self._present_name(m) for m in said} | self._seen.people)


def guiding_insights(
    memories: Memories, seen: Observation, profile: DispositionWeights
) -> list[Memory]:
    """The few that it lives by: the latest of each of its two leading terms, then the latest."""
    latest = progress_of(memories, seen.character).insights[::-1]
    leading = (profile.dominant, profile.auxiliary)
    firsts = [next((n for n, term in latest if term == one), None) for one in leading]
    found: dict[str, Memory] = {}
    for number in (*firsts, *(number for number, _ in latest)):
        if number is not None and len(found) < _MOST_INSIGHTS:
            insight = memories.get(seen.character, number)
            if insight and seen.showable.allows(insight.scope):
                found.setdefault(insight.text, insight)
    return list(found.values())


def sources_of(insights: Iterable[Memory]) -> Sources:
    return one_for_each_author(s for one in insights for s in (*one.sources, *one.drawn_from))


def _sharing_a_name(names: Mapping[str, str]) -> set[str]:
    counts = Counter(plain_name(name).casefold() for name in names.values())
    return {person for person, name in names.items() if counts[plain_name(name).casefold()] > 1}


def _acquaintance(known: Relationship | None, seen: Observation) -> str:
    if known is None or seen.at - known.first_at < HOUR:
        return "is new to you."
    since = local_date(known.first_at, seen.timezone)
    if known.days == 1:
        return f"first spoke to you on {since}."
    return f"has talked with you on {known.days} days since {since} ({known.messages} messages)."
