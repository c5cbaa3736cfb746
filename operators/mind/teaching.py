"""Moderators' changes to what a character remembers."""

from reactivex import compose

from quarkmind.model.chat.moderation import MOST_FACTS, DeleteThought, Teach
from quarkmind.model.mind.memory import TAUGHT, Memory
from quarkmind.model.provenance import Tombstone
from quarkmind.model.record import FOREVER
from quarkmind.model.table import Table
from quarkmind.operators.erasure import is_erased
from quarkmind.operators.mind.forgetting import drop_memory
from quarkmind.operators.mind.remembering import Memories, progress_of, store_memory
from quarkmind.operators.stage import Operator, on, stage


@stage()
def take_corrections(memories: Memories, tombstones: Table[Tombstone]) -> Operator:
    """Store taught facts, and delete observations and insights.

    Keyed by server. A fact is its teacher's words, so it is shown and erased as theirs.
    """

    def teach(event: Teach) -> None:
        character, taught = event.character, progress_of(memories, event.character).taught
        standing = [number for number in taught if f"{character}/{number}" in memories.table]
        if len(standing) >= MOST_FACTS or is_erased(tombstones, (event.source,)):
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
        memories.progress[character] = memories.progress[character].but(taught=(*standing, number))

    def delete(event: DeleteThought) -> None:
        if (name := f"{event.character}/{event.number}") in memories.table:
            drop_memory(memories, name)

    return compose(on(Teach, teach), on(DeleteThought, delete))
