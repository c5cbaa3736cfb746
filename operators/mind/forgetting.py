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
from quarkmind.operators.retelling import Text, retellings
from quarkmind.operators.stage import Operator, after, on, stage


class EraseInChat(Erase):
    """What the mind has found of an erasure that chat could not. It goes back to `chat.events`."""


@stage(emits=(Erase, EraseInChat))
def widen_erasure(memories: Memories, gaps: ScanTable[Gap]) -> Operator:
    """Drop what came from deleted channels, and the memories that retell an erased person's words.

    Memories outlast chat's history, so chat is told of the traces and the posts found here.
    """

    def widen(erase: Erase) -> Iterator[Erase]:
        if erase.channels:
            _erase_channels(memories, gaps, erase.channels)
        if not (erase.authors and memories.table.holding(erase.authors)):
            yield erase
            return
        rows = dict(memories.table.items())
        retold = retellings(
            Text(
                name,
                m.at,
                m.text,
                m.own or m.kind != "episode",
                erase.covers(m.sources + m.drawn_from),
            )
            for name, m in rows.items()
        )
        for name in retold:
            drop_memory(memories, name)
        posts = tuple(rows[name].sources[0].message for name in retold if rows[name].own)
        yield erase.but(broadcast=False, messages=(*erase.messages, *posts))
        if posts or erase.broadcast:
            yield EraseInChat(
                at=erase.at, authors=erase.authors, for_good=erase.for_good, messages=posts
            )

    return on(Erase, widen)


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
                drop_memory(memories, name)  # it may hold what was edited out

    return compose(after(Erase, erase), on(Edit, edit))


def _erase_memories(memories: Memories, event: Erase) -> None:
    for name, memory in memories.table.holding(event.messages + event.authors):
        if event.covers(memory.sources + memory.drawn_from):
            drop_memory(memories, name)


def _erase_channels(memories: Memories, gaps: ScanTable[Gap], channels: tuple[str, ...]) -> None:
    rows = memories.table.items()
    said_there = {m.sources[0] for _, m in rows if m.kind == "episode" and m.channel in channels}
    for name, memory in rows:
        if (
            memory.channel in channels
            or memory.scope in channels
            or not said_there.isdisjoint(memory.sources)
        ):
            drop_memory(memories, name)
    for name, gap in gaps.holding(channels):
        if gap.channel in channels:
            del gaps[name]


def drop_memory(memories: Memories, name: str) -> None:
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
