"""Keeps a home's log from holding words for longer than it may."""

from collections.abc import Iterable, Mapping

from quarkmind.model.llm import POOL_CONTROL
from quarkmind.model.provenance import Erase
from quarkmind.model.record import HOUR, MINUTE
from quarkmind.model.retraction import IN_FLIGHT, RETRACTIONS, Retracted
from quarkmind.model.topic import Envelope, Topic
from quarkmind.stores.sqlite.store import SqliteStore
from quarkmind.wall_clock import wall_clock

RETRACT_AFTER = 12 * HOUR
"""It reads the whole log and rewrites the file, so edits and deletions wait for one another."""
_LOOK_EVERY = MINUTE
_PROGRESS = ("retractions", "")  # among the reading positions


class LogUpkeep:
    def __init__(self, store: SqliteStore, topics: Mapping[str, Topic]) -> None:
        self._store, self._topics = store, topics
        self._telling = [name for name, t in topics.items() if set(t.kinds) & set(RETRACTIONS)]
        self._looked_at = 0
        # A scrub deletes the erasure that caused it, so any that is left was cut short.
        stored = (POOL_CONTROL.parse(row.payload) for row in store.read([POOL_CONTROL.name]))
        self._to_scrub = _people_in(stored)

    def note(self, committed: Iterable[Envelope]) -> None:
        # The pool is an erasure's last stop: by then nothing drawn from those words is in flight.
        self._to_scrub |= _people_in(one.value for one in committed if one.topic is POOL_CONTROL)

    def run(self, processed_to: int) -> None:
        """Do what is due. No record may be waiting for a processor."""
        if self._to_scrub:
            self._store.scrub(self._to_scrub, processed_to)
            self._to_scrub.clear()
        if abs((now := wall_clock()) - self._looked_at) >= _LOOK_EVERY:
            self._looked_at = now
            self.retract(processed_to, waiting=RETRACT_AFTER)
            self._store.expire_log(processed_to)

    def retract(self, processed_to: int, waiting: int = 0) -> None:
        """Take out what was edited out or deleted, if any of the log has waited so long."""
        start, now = self._store.positions().get(_PROGRESS, 0), wall_clock()
        first = next(self._store.read(self._telling, start), None)
        if first is None or now - first.written < waiting:
            return
        gone, settled = Retracted(self._topics), start
        for entry in self._store.read(self._telling, start):
            gone.learn(entry)
            if entry.written < now - 2 * IN_FLIGHT:  # the others are gone through again
                settled = entry.offset + 1
        for entry in self._store.read(self._telling) if gone.channels else ():
            gone.learn(entry)
        entries = self._store.read(self._topics) if gone else ()
        changed = (new for old in entries if (new := gone.apply(old)) is not old)
        self._store.rewrite_log([one for one in changed if one.offset < processed_to])
        self._store.commit([], positions={_PROGRESS: min(settled, processed_to)})


def _people_in(records: Iterable[object]) -> set[str]:
    """Those who were erased, with the posts that retold their words."""
    erasures = (one for one in records if isinstance(one, Erase) and one.authors)
    return {one for erase in erasures for one in (*erase.authors, *erase.messages)}
