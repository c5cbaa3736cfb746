"""Erasing from the mind, and amending it."""

from collections.abc import Iterator

from reactivex import compose

from quarkmind.model.chat.events import Edit
from quarkmind.model.llm import ERASED
from quarkmind.model.mind.tables import MindTables
from quarkmind.model.provenance import Erase
from quarkmind.model.record import Record
from quarkmind.operators.erasure import add_tombstones
from quarkmind.operators.mind.intent import failed
from quarkmind.operators.stage import Operator, after, on


def forget(tables: MindTables) -> Operator:
    """Drop every row drawn from erased words, and pass the erasure on to the pool.

    Keyed by server. Keeps tombstones. What a character has become stays, without the evidence.
    """

    def erase(event: Erase) -> Iterator[Record]:
        add_tombstones(tables.tombstones, event)
        _erase_memories(tables, event)
        _erase_evidence(tables, event)
        for character in tables.progress:
            for person in event.authors:
                tables.relationships.pop(f"{character}/{person}", None)
        for character, job in tables.jobs.items():
            if event.covers(job.sources):
                del tables.jobs[character]
        for name, question in tables.questions.items():
            if event.covers(question.request.sources):
                del tables.questions[name]
                yield failed(question.observation, ERASED)

    def edit(event: Edit) -> None:
        for name, memory in tables.memories.holding([event.id]):
            if memory.kind == "episode" and memory.sources[0].message == event.id:
                tables.memories[name] = memory.but(text=event.text)
            elif memory.kind != "episode" and any(s.message == event.id for s in memory.sources):
                _drop(tables, name)  # it may hold what was edited out

    return compose(after(Erase, erase), on(Edit, edit))


def _erase_memories(tables: MindTables, event: Erase) -> None:
    for name, memory in tables.memories.holding(event.messages + event.authors):
        if event.covers(memory.sources + memory.drawn_from):
            _drop(tables, name)


def _drop(tables: MindTables, name: str) -> None:
    del tables.memories[name]
    character = name.rpartition("/")[0]
    shelf = tables.progress[character]
    tables.progress[character] = shelf.but(count=shelf.count - 1)


def _erase_evidence(tables: MindTables, event: Erase) -> None:
    for character, personality in tables.dispositions.items():
        evolutions = tuple(
            one.but(evidence=tuple(e for e in one.evidence if not event.covers(e.sources)))
            for one in personality.evolutions
        )
        if evolutions != personality.evolutions:
            tables.dispositions[character] = personality.but(evolutions=evolutions)
