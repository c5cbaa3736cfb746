"""Tombstones: what was erased stays erased, even if it was in flight."""

from quarkmind.model.provenance import Erase, Sources, Tombstone
from quarkmind.model.record import DAY, FOREVER
from quarkmind.model.table import Table

# A day outlasts anything in flight. People's tombstones are kept for good.
_MESSAGE_TOMBSTONE_LIFE = DAY
_PRUNE_EVERY = 256  # tombstones, since pruning reads them all


def author_tombstone(author: str) -> str:
    return f"author/{author}"


def add_tombstones(tombstones: Table[Tombstone], erase: Erase) -> None:
    if erase.broadcast:
        return
    if len(tombstones) % _PRUNE_EVERY + len(erase.messages) >= _PRUNE_EVERY:
        for name, tombstone in tombstones.items():
            if name.startswith("message/") and tombstone.at < erase.at - _MESSAGE_TOMBSTONE_LIFE:
                del tombstones[name]
    for message in erase.messages:
        tombstones[f"message/{message}"] = Tombstone(at=erase.at)
    for author in erase.authors:
        before = tombstones.get(author_tombstone(author))
        until = FOREVER if erase.for_good else max(erase.at, before.at if before else erase.at)
        tombstones[author_tombstone(author)] = Tombstone(at=until)


def is_erased(tombstones: Table[Tombstone], sources: Sources) -> bool:
    if not tombstones:
        return False
    for source in sources:
        forgotten = tombstones.get(author_tombstone(source.author))
        if (forgotten and source.at <= forgotten.at) or f"message/{source.message}" in tombstones:
            return True
    return False
