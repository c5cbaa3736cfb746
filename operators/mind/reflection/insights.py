"""From memories to insights, and from each insight to a term of the character's disposition."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Annotated

from pydantic import BaseModel, JsonValue, StringConstraints
from reactivex import compose

from quarkmind.model.chat.audience import joined
from quarkmind.model.chat.topics import Idle
from quarkmind.model.llm import ModelRequest
from quarkmind.model.provenance import one_for_each_author
from quarkmind.operators.mind.growth.evolution import Classified
from quarkmind.operators.mind.growth.weights import DispositionState, GrowthTables, base_profile
from quarkmind.operators.mind.memory.recall import retell
from quarkmind.operators.mind.memory.remembering import progress_of, response_to, store_memory
from quarkmind.operators.mind.memory.tables import Memories, Memory, scopes_retold
from quarkmind.operators.mind.reflection import heuristics
from quarkmind.operators.mind.reflection.jobs import JobDone, Jobs, Work, begin, memories_by_number
from quarkmind.operators.prompting import MalformedAnswer, read_answer, template
from quarkmind.operators.stage import Operator, before, stage

_REFLECT = template(__package__, "reflect.j2")
_CLASSIFY = template(__package__, "classify.j2")
_ENOUGH_IMPORTANCE, _MOST_MEMORIES, _MOST_INSIGHTS = 3, 50, 3
_INSIGHT_IMPORTANCE, _LONGEST_INSIGHT, _MOST_UNCLASSIFIED = 0.8, 240, 30
_INSIGHTS_AT_HAND = 30
_NO_TERM = "none"


class _Insights(BaseModel):
    insights: list[Annotated[str, StringConstraints(strip_whitespace=True)]]


class _Term(BaseModel):
    term: str | None


@stage(emits=ModelRequest)
def reflect(jobs: Jobs, memories: Memories) -> Operator:
    """Draw insights once enough has happened, from channels with the same readers at a time.

    Keyed by server. Takes memories off the list awaiting reflection as it asks, so none is read
    twice.
    """

    def ask(idle: Idle) -> Iterator[ModelRequest]:
        persona = idle.persona
        for channels in _together(progress_of(memories, persona.key).unreflected, idle):
            progress = progress_of(memories, persona.key)
            waiting = sorted(one for channel in channels for one in progress.unreflected[channel])
            if sum(weight for _, weight in waiting) < _ENOUGH_IMPORTANCE or persona.key in jobs:
                continue
            numbers = [number for number, _ in waiting[:_MOST_MEMORIES]]
            unreflected = {
                channel: rest
                for channel, its in progress.unreflected.items()
                if (rest := tuple(one for one in its if one[0] not in numbers))
            }
            memories.memory_progress[persona.key] = progress.but(unreflected=unreflected)
            if found := memories_by_number(memories, persona.key, numbers):
                yield begin(jobs, memories, idle, _reflection(idle, found))

    def record(done: JobDone) -> None:
        if done.job.purpose != "reflect" or not done.memories:
            return
        idle, about = done.job.idle, list(done.memories.values())
        persona = idle.persona
        with suppress(MalformedAnswer):
            texts = dict.fromkeys(filter(None, read_answer(done.text, _Insights).insights))
            for text in list(texts)[:_MOST_INSIGHTS]:
                insight = Memory(
                    kind="insight",
                    at=idle.at,
                    scope=_scope_of(text, about),
                    channel=about[-1].channel,
                    text=text[:_LONGEST_INSIGHT],
                    importance=_INSIGHT_IMPORTANCE,
                    heuristic=done.heuristic,
                    sources=done.job.sources,
                    drawn_from=one_for_each_author(s for m in about for s in m.drawn_from),
                )
                number = store_memory(memories, persona.key, insight, persona.memory_limit)
                progress = progress_of(memories, persona.key)
                unclassified = (*progress.unclassified, number)[-_MOST_UNCLASSIFIED:]
                memories.memory_progress[persona.key] = progress.but(
                    unclassified=unclassified,
                    insights=(*progress.insights, (number, ""))[-_INSIGHTS_AT_HAND:],
                )

    return compose(before(JobDone, record), before(Idle, ask))


@stage(emits=(ModelRequest, Classified))
def classify_insights(jobs: Jobs, memories: Memories, growth: GrowthTables) -> Operator:
    """Ask which of the character's terms each insight shows, if any. It is asked once.

    Keyed by server. Keeps the insights that await it.
    """

    def ask(idle: Idle) -> Iterator[ModelRequest]:
        character = idle.persona.key
        while (
            idle.persona.key not in jobs
            and (progress := progress_of(memories, character)).unclassified
        ):
            memories.memory_progress[character] = progress.but(
                unclassified=progress.unclassified[1:]
            )
            grown = growth.dispositions.get(character)
            insight = memories_by_number(memories, character, progress.unclassified[:1])
            if insight and not (grown and grown.frozen):
                yield begin(jobs, memories, idle, _classification(grown, idle, insight))

    def record(done: JobDone) -> Iterator[Classified]:
        if done.job.purpose != "classify":
            return
        idle = done.job.idle
        try:
            named = (read_answer(done.text, _Term).term or "").strip().casefold()
        except MalformedAnswer:
            return
        for number, insight in done.memories.items():
            for term in idle.persona.disposition.terms:
                if term.casefold() == named:
                    progress = progress_of(memories, idle.persona.key)
                    latest = tuple(
                        (n, term if n == number else its) for n, its in progress.insights
                    )
                    memories.memory_progress[idle.persona.key] = progress.but(insights=latest)
                    yield Classified(idle, number, insight, term, done.heuristic)

    return compose(before(JobDone, record), before(Idle, ask))


def _scope_of(insight: str, about: list[Memory]) -> str:
    said = [memory for memory in about if memory.kind == "episode"]
    thoughts = [memory for memory in about if memory.kind != "episode"]
    retold = scopes_retold(insight, thoughts, (memory.text for memory in said))
    return joined((*(memory.scope.partition(" ")[0] for memory in about), *retold))


def _together(channels: Iterable[str], idle: Idle) -> Iterable[list[str]]:
    """An insight may be shown only where all that it was drawn from may."""
    first = {channel: alike[0] for alike in idle.alike for channel in alike}
    sets: dict[str, list[str]] = {}
    for channel in channels:
        sets.setdefault(first.get(channel, channel), []).append(channel)
    return sets.values()


def _reflection(idle: Idle, memories: dict[int, Memory]) -> Work:
    insight: dict[str, JsonValue] = {"type": "string", "maxLength": _LONGEST_INSIGHT}
    lines = [(retell(m), m.own and response_to(m, idle.at)) for m in memories.values()]
    return Work(
        "reflect",
        memories,
        _REFLECT.render(name=idle.persona.name, lines=lines),
        {
            "insights": {
                "type": "array",
                "items": insight,
                "minItems": 1,
                "maxItems": _MOST_INSIGHTS,
            }
        },
        {"insights": [*heuristics.insights(memories.values(), idle.persona.disposition)]},
    )


def _classification(grown: DispositionState | None, idle: Idle, insight: dict[int, Memory]) -> Work:
    persona, (memory,) = idle.persona, insight.values()
    profile = base_profile(persona.disposition, grown)
    terms = persona.disposition.terms
    return Work(
        "classify",
        insight,
        _CLASSIFY.render(name=persona.name, terms=terms, profile=profile, insight=memory.text),
        {"term": {"type": "string", "enum": [*terms, _NO_TERM]}},
        {"term": heuristics.term(memory.text, persona.disposition) or _NO_TERM},
    )
