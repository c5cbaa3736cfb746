"""The chat pipeline on another framework's key-value store. It imports no framework.

The rivals make the worker's decisions by running the worker's operators. A session reads each value
from the store at most once, and writes back only what has changed.
"""

from functools import lru_cache

from msgspec.json import Decoder, Encoder
from pydantic import TypeAdapter
from reactivex import create

from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.record import NEVER
from quarkmind.model.struct_row import StructRow, nested_fields, read_nested
from quarkmind.model.table import NOTHING_DUE, ScanTable
from quarkmind.streams.chat import CHAT

OUTPUTS = sorted({topic.name for topic in CHAT.writes.values()} - {EVENTS.name})

# A store cannot list a key's rows, so a table that operators iterate is kept as one value.
_ROW_BY_ROW = ("chat.history", "chat.conversations", "chat.latest_turns", "chat.channel_states")
_USED = "timed tables in use"


class Value:
    """How one kind of stored value becomes bytes, and back."""

    def __init__(self, table, row_type):
        self.bulky = row_type.bulky
        if table in _ROW_BY_ROW:
            self.loads, self.dumps = row_type.from_json, row_type.to_json
        elif issubclass(row_type, StructRow):
            self.loads = Decoder(dict[str, row_type], dec_hook=read_nested).decode
            self.dumps = Encoder(enc_hook=nested_fields).encode
        else:
            adapter = TypeAdapter(dict[str, row_type])
            self.loads, self.dumps = adapter.validator.validate_json, adapter.serializer.to_json
        if table == "chat.members":  # large, read for every message, and seldom changed
            self.loads = lru_cache(maxsize=4096)(self.loads)


class _Names:
    bulky, loads, dumps = False, Decoder(list[str]).decode, Encoder().encode


class Session:
    """One server's parsed values. A store has `get(name, kind)` and `set(name, kind, value)`."""

    __slots__ = ("listed", "quiet_until", "read", "store", "written")

    def __init__(self, store):
        self.store, self.read, self.listed, self.written = store, {}, {}, {}
        self.quiet_until = NEVER

    def write_back(self):
        for name, kind in self.written.items():
            self.store.set(name, kind, self.read[name])
        self.written.clear()


class Job:
    def __init__(self):
        self.session, self._results, observers = None, [], []
        timed = {table.name for table in CHAT.timed_tables}
        tables = {
            name: (_Rows if name in _ROW_BY_ROW else _Timed if name in timed else _Whole)(
                self, name, Value(name, row_type)
            )
            for name, row_type in CHAT.row_types.items()
        }
        self.timed = [tables[t.name] for t in CHAT.timed_tables if not t.row_type.waits_for_runner]
        source = create(lambda observer, _: observers.append(observer))
        source.pipe(*CHAT.stages_over(CHAT.over(tables))).subscribe(self._results.append)
        self._push = observers[0].on_next

    def run(self, payload, session):
        """The topic and payload of each output."""
        self.session = session
        self._results.clear()
        self._push(EVENTS.parse(payload))
        routes = CHAT.writes
        return [(routes[type(r)].name, r.to_json()) for r in self._results if type(r) in routes]

    def run_uncached(self, payload, store):
        outputs = self.run(payload, session := Session(store))
        session.write_back()
        return outputs


class _Table(ScanTable):
    def __init__(self, job, name, kind):
        self._job, self.name, self._kind = job, name, kind

    def __getitem__(self, name):
        if (row := self.get(name)) is None:
            raise KeyError(name)
        return row

    def __contains__(self, name):
        return self.get(name) is not None

    def holding(self, *_):
        raise NotImplementedError("only edits, erasures and a 501st channel need this")

    def first_due(self):
        return NOTHING_DUE

    def nothing_due_by(self, time):
        session = self._job.session
        if time >= session.quiet_until:
            session.quiet_until = min(table.first_due()[0] for table in self._job.timed)
        return time < session.quiet_until


class _Whole(_Table):
    def _rows(self):
        session = self._job.session
        if (rows := session.read.get(self.name)) is None:
            rows = session.read[self.name] = session.store.get(self.name, self._kind) or {}
        return rows

    def _to_change(self):
        session = self._job.session
        if self.name not in session.written:  # a copy, as a store may share what it has parsed
            session.read[self.name], session.written[self.name] = dict(self._rows()), self._kind
        session.listed.pop(self.name, None)
        return session.read[self.name]

    def get(self, name, default=None):
        rows = self._job.session.read.get(self.name)
        return (self._rows() if rows is None else rows).get(name, default)

    def values(self):
        listed = self._job.session.listed
        if (found := listed.get(self.name)) is None:
            rows = self._rows()
            found = listed[self.name] = list(map(rows.get, sorted(rows)))
        return found

    def __setitem__(self, name, row):
        self._to_change()[name] = row

    def __delitem__(self, name):
        del self._to_change()[name]

    def __iter__(self):
        return iter(sorted(self._rows()))

    def __len__(self):
        return len(self._rows())


class _Timed(_Whole):
    """Every message asks each of these what is due. One value says which have ever had a row."""

    def _used(self):
        session = self._job.session
        if (used := session.read.get(_USED)) is None:
            used = session.read[_USED] = session.store.get(_USED, _Names) or []
        return used

    def _rows(self):
        return super()._rows() if self.name in self._used() else {}

    def first_due(self):
        rows = self._rows()
        return min([(row.at, name) for name, row in rows.items()]) if rows else NOTHING_DUE

    def __setitem__(self, name, row):
        super().__setitem__(name, row)
        self._job.session.quiet_until = min(self._job.session.quiet_until, row.at)

    def _to_change(self):
        rows, session = super()._to_change(), self._job.session
        if self.name not in (used := self._used()):
            session.read[_USED], session.written[_USED] = [*used, self.name], _Names
        return rows


class _Rows(_Table):
    def get(self, name, default=None):
        session, name = self._job.session, f"{self.name}/{name}"
        if name not in session.read:
            session.read[name] = session.store.get(name, self._kind)
        return session.read[name] or default

    def __setitem__(self, name, row):
        session, name = self._job.session, f"{self.name}/{name}"
        session.read[name], session.written[name] = row, self._kind

    __delitem__ = __iter__ = __len__ = _Table.holding
