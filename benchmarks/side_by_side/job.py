"""The chat pipeline on another framework's key-value store. It imports no framework.

The rivals make the worker's decisions by running the worker's operators. A record reads each value
from the store at most once, and writes it back at most once.
"""

from collections.abc import MutableMapping
from functools import lru_cache

from pydantic import TypeAdapter
from reactivex import Subject

from quarkmind.model.chat.topics import EVENTS
from quarkmind.streams.chat import CHAT

OUTPUTS = sorted({topic.name for topic in CHAT.writes.values()} - {EVENTS.name})

# A store cannot list a key's rows, so a table that operators iterate is kept as one value.
_ROW_BY_ROW = ("chat.history", "chat.conversations", "chat.focus")


class Value:
    """How one kind of stored value becomes bytes, and back."""

    def __init__(self, table, row_type):
        self.bulky = row_type.bulky
        if table in _ROW_BY_ROW:
            self.loads, self.dumps = row_type.from_json, row_type.to_json
        else:
            adapter = TypeAdapter(dict[str, row_type])
            self.loads, self.dumps = adapter.validator.validate_json, adapter.serializer.to_json
        if table == "chat.seats":  # large, read for every message, and seldom changed
            self.loads = lru_cache(maxsize=4096)(self.loads)


class Job:
    """A store has `get(name, value_kind)` and `set(name, value_kind, value)`, for one server."""

    def __init__(self):
        self.read, self.written, self.store = {}, {}, None
        self._source, self._results = Subject(), []
        tables = [
            (_Rows if name in _ROW_BY_ROW else _Whole)(self, name, Value(name, row_type))
            for name, row_type in CHAT.row_types.items()
        ]
        CHAT.pipeline(self._source, CHAT.tables(*tables)).subscribe(self._results.append)

    def run(self, payload, store):
        """The topic and payload of each output."""
        self.read, self.written, self.store = {}, {}, store
        self._results.clear()
        self._source.on_next(EVENTS.parse(payload))
        for name, kind in self.written.items():
            store.set(name, kind, self.read[name])
        routes = CHAT.writes
        return [(routes[type(r)].name, r.to_json()) for r in self._results if type(r) in routes]


class _Table(MutableMapping):
    def __init__(self, job, name, kind):
        self._job, self._name, self._kind = job, name, kind

    def __getitem__(self, name):
        if (row := self.get(name)) is None:
            raise KeyError(name)
        return row

    def __contains__(self, name):
        return self.get(name) is not None

    def _write(self, name, value):
        self._job.read[name], self._job.written[name] = value, self._kind


class _Whole(_Table):
    def _rows(self):
        job = self._job
        if (rows := job.read.get(self._name)) is None:
            rows = job.read[self._name] = job.store.get(self._name, self._kind) or {}
        return rows

    def get(self, name, default=None):
        return self._rows().get(name, default)

    def values(self):
        rows = self._rows()
        return list(map(rows.get, sorted(rows)))

    def __setitem__(self, name, row):
        self._write(self._name, self._rows() | {name: row})

    def __delitem__(self, name):
        self._write(self._name, {n: row for n, row in self._rows().items() if n != name})

    def __iter__(self):
        return iter(sorted(self._rows()))

    def __len__(self):
        return len(self._rows())


class _Rows(_Table):
    def get(self, name, default=None):
        job, name = self._job, f"{self._name}/{name}"
        if name not in job.read:
            job.read[name] = job.store.get(name, self._kind)
        return job.read[name] or default

    def __setitem__(self, name, row):
        self._write(f"{self._name}/{name}", row)

    def _unsupported(self, *_):
        raise NotImplementedError("only edits, erasures and a 501st channel need this")

    __delitem__ = __iter__ = __len__ = _unsupported
