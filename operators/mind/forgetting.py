"""Erasing from the mind, and amending it."""

from collections.abc import Iterator

from reactivex import compose

from quarkmind.model.chat.decisions import Intent
from quarkmind.model.chat.events import Edit
from quarkmind.model.knowledge.records import LONGEST_GAP, Gap
from quarkmind.model.llm import ERASED
from quarkmind.model.mind.growth import Personality
from quarkmind.model.mind.tables import Job, Question, Search
from quarkmind.model.provenance import Erase, Tombstone
from quarkmind.model.table import ScanTable, Table
from quarkmind.operators.durable.request_reply import Requests
from quarkmind.operators.erasure import add_tombstones
from quarkmind.operators.mind.intent import failed
from quarkmind.operators.mind.remembering import Memories
from quarkmind.operators.stage import Operator, after, on, stage


@stage(emits=Intent)
def forget(
    memories: Memories,
    dispositions: Table[Personality],
    jobs: Requests[Job],
    questions: Requests[Question],
    searches: Requests[Search],
    gaps: ScanTable[Gap],
    tombstones: Table[Tombstone],
) -> Operator:
    """Drop every row drawn from erased words, and pass the erasure on to the pool.

    Keyed by server. Keeps tombstones. What a character has become stays, without the evidence.
    """

    def erase(event: Erase) -> Iterator[Intent]:
        add_tombstones(tombstones, event)
        _erase_memories(memories, event)
        _erase_evidence(dispositions, event)
        for character in memories.progress:
            for person in event.authors:
                memories.relationships.pop(f"{character}/{person}", None)
        for person in event.authors:
            memories.people.pop(person, None)
        for name, gap in gaps.holding(event.messages + event.authors):
            if event.covers(gap.sources):
                del gaps[name]
        for search in searches.abandon(lambda one: event.covers(one.observation.sources)):
            yield failed(search.observation, ERASED)
        list(jobs.abandon(lambda job: event.covers(job.sources)))
        for question in questions.abandon(lambda one: event.covers(one.request.sources)):
            yield failed(question.observation, ERASED)

    def edit(event: Edit) -> None:
        for name, gap in gaps.holding([event.id]):
            if any(source.message == event.id for source in gap.sources):
                gaps[name] = gap.but(question=event.text[:LONGEST_GAP])
        for name, memory in memories.table.holding([event.id]):
            if memory.kind == "episode" and memory.sources[0].message == event.id:
                memories.table[name] = memory.but(text=event.text)
            elif memory.kind != "episode" and any(s.message == event.id for s in memory.sources):
                _drop(memories, name)  # it may hold what was edited out

    return compose(after(Erase, erase), on(Edit, edit))


def _erase_memories(memories: Memories, event: Erase) -> None:
    for name, memory in memories.table.holding(event.messages + event.authors):
        if event.covers(memory.sources + memory.drawn_from):
            _drop(memories, name)


def _drop(memories: Memories, name: str) -> None:
    del memories.table[name]
    character = name.rpartition("/")[0]
    progress = memories.progress[character]
    memories.progress[character] = progress.but(count=progress.count - 1)


def _erase_evidence(dispositions: Table[Personality], event: Erase) -> None:
    for character, personality in dispositions.items():
        evolutions = tuple(
            one.but(evidence=tuple(e for e in one.evidence if not event.covers(e.sources)))
            for one in personality.evolutions
        )
        if evolutions != personality.evolutions:
            dispositions[character] = personality.but(evolutions=evolutions)
