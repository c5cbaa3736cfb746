"""Erasure's reach in the mind, and moderators' changes to what a character remembers."""

from collections.abc import Iterator

from reactivex import compose

from quarkmind.model.chat.moderation import MOST_FACTS, DeleteThought, Teach
from quarkmind.model.mind.records import EraseInChat
from quarkmind.model.provenance import Erase
from quarkmind.model.record import FOREVER
from quarkmind.operators.mind.memory.remembering import progress_of, store_memory
from quarkmind.operators.mind.memory.tables import TAUGHT, Memories, Memory
from quarkmind.operators.stage import Operator, before, on, stage
from quarkmind.operators.tables.tombstones import Text, Tombstones, retellings
from quarkmind.operators.tables.upkeep import when_amended


@stage(emits=(Erase, EraseInChat))
def widen_erasure(memories: Memories) -> Operator:
    """Drop the memories that retell an erased person's words.

    Memories outlast chat's history, so chat is told of the traces and the posts found here.
    """

    def widen(erase: Erase) -> Iterator[Erase]:
        if not (erase.authors and memories.memories.holding(erase.authors)):
            yield erase
            return
        rows = dict(memories.memories.items())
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


@stage()
def count_erased(memories: Memories) -> Operator:
    """Keep each character's progress right, when the table's rules delete memories."""

    def drop_channels(erase: Erase) -> None:
        for character, progress in memories.memory_progress.items() if erase.channels else ():
            left = {c: its for c, its in progress.unreflected.items() if c not in erase.channels}
            memories.memory_progress[character] = progress.but(unreflected=left)

    return compose(
        when_amended(
            memories.memories, lambda one: None if one.new else _count_out(memories, one.name)
        ),
        before(Erase, drop_channels),
    )


def drop_memory(memories: Memories, name: str) -> None:
    del memories.memories[name]
    _count_out(memories, name)


def _count_out(memories: Memories, name: str) -> None:
    character = name.rpartition("/")[0]
    progress = memories.memory_progress[character]
    memories.memory_progress[character] = progress.but(count=progress.count - 1)


@stage()
def take_corrections(memories: Memories, tombstones: Tombstones) -> Operator:
    """Store taught facts, and delete observations and insights.

    Keyed by server. A fact is its teacher's words, so it is shown and erased as theirs.
    """

    def teach(event: Teach) -> None:
        character, taught = event.character, progress_of(memories, event.character).taught
        standing = [number for number in taught if f"{character}/{number}" in memories.memories]
        if len(standing) >= MOST_FACTS or tombstones.cover((event.source,)):
            return
        fact = Memory(
            kind="episode",
            at=event.at,
            scope=event.scope,
            channel=TAUGHT,
            speaker=event.name,
            staff=True,
            text=event.text,
            importance=1,
            sources=(event.source,),
        )
        number = store_memory(memories, character, fact, FOREVER)  # the next line makes room
        memories.memory_progress[character] = memories.memory_progress[character].but(
            taught=(*standing, number)
        )

    def delete(event: DeleteThought) -> None:
        if (name := f"{event.character}/{event.number}") in memories.memories:
            drop_memory(memories, name)

    return compose(on(Teach, teach), on(DeleteThought, delete))
