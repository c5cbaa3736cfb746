"""Runs pipelines with no broker, no real model and no wall clock."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from quarkmind.model.errors import QuarkMindError
from quarkmind.model.record import DeadLetter, Event, Tick
from quarkmind.model.topic import Envelope, Topic
from quarkmind.runtime.embedded.replay import Replay, Script
from quarkmind.runtime.embedded.runner import EmbeddedRunner
from quarkmind.stores.sqlite.store import SqliteStore
from quarkmind.streams.installed import installed_with
from quarkmind.streams.processor import Processor


class Driver(AbstractContextManager["Driver"]):
    """The embedded runner on a temporary store. Inputs and rows pass through real JSON.

    A processor given here replaces the built-in one of its name, or runs beside them. Each sink is
    called with every record, once that record is committed. `model` answers each request.
    """

    def __init__(
        self,
        *processors: Processor,
        sinks: Iterable[Callable[[Envelope], object]] = (),
        model: Script | None = None,
    ) -> None:
        self._model = model
        self._processors = {processor.name: processor for processor in installed_with(*processors)}
        self._sinks, self._store = list(sinks), SqliteStore(None)
        self._committed: list[Envelope] = []
        self._start()

    def __exit__(self, *_: object) -> None:
        self._replay.__exit__()
        self._store.close()

    def run(self, source: Iterable[Envelope]) -> None:
        """Process records, which are in order of time, and all that follows from them.

        Raises `QuarkMindError` afterwards if any of them made an operator raise.
        """
        start = len(self._committed)
        self._replay.run(map(_as_read, source))
        for envelope in self._committed[start:]:
            if isinstance(letter := envelope.value, DeadLetter):
                raise QuarkMindError(f"{letter.processor} failed on {letter.topic}: {letter.cause}")

    def send(self, topic: Topic, key: str, *records: Event) -> None:
        if not (isinstance(topic, Topic) and isinstance(key, str)):
            raise TypeError("send takes a Topic, a key and then the records")
        self.run(Envelope(topic, key, record) for record in records)

    def records(self, topic: str | Topic) -> list[Any]:
        """All that a topic holds so far."""
        name = topic if isinstance(topic, str) else topic.name
        return [envelope.value for envelope in self._committed if envelope.topic.name == name]

    def rows(self, table: str, key: str) -> dict[str, Any]:
        """The committed rows of a table such as `chat.needs`, by name."""
        kinds = {name: row for p in self._processors.values() for name, row in p.row_types.items()}
        if not (kind := kinds.get(table)):
            raise QuarkMindError(f"there is no table {table}: name it as PROCESSOR.TABLE")
        stored = self._store.stored([table], key)
        return {row.name: kind.model_validate_json(row.payload) for row in stored}

    def restart(self) -> None:
        """Forget all but the store, as a crash does. State kept outside tables is lost."""
        self._replay.__exit__()
        self._start()

    def _start(self) -> None:
        runner = EmbeddedRunner(self._processors.values(), self._store, self._deliver)
        self._replay = Replay(runner, script=self._model)

    def _deliver(self, envelopes: Sequence[Envelope]) -> None:
        self._committed += envelopes
        for envelope in envelopes:
            for sink in self._sinks:
                sink(envelope)


def _as_read(envelope: Envelope) -> Envelope:
    """A tick can be sent to any topic's readers."""
    topic, record = envelope.topic, envelope.value
    if type(record) is Tick:
        return envelope
    return Envelope(topic, envelope.key, topic.parse(record.to_json(checked=False)))
