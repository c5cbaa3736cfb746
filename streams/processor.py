"""What a runner needs to know about a pipeline."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass, make_dataclass, replace
from functools import cached_property
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from reactivex import Observable

from quarkmind.model.durable import Deadline
from quarkmind.model.errors import WiringError
from quarkmind.model.record import Event, Record, Tick
from quarkmind.model.table import AnyRow, StoredAs
from quarkmind.model.topic import Topic
from quarkmind.operators.durable.aggregate import Window
from quarkmind.operators.durable.debounce import Batch
from quarkmind.operators.durable.request_reply import Settled
from quarkmind.operators.stage import Operator, Stage, declare, stages_of
from quarkmind.streams.wiring import check_wiring


@dataclass(frozen=True)
class _NoTables:
    pass


class _NamedTable(dict[str, Record]):
    """Stands for a table while a pipeline is inspected."""

    def __init__(self, name: str) -> None:
        self.name = name


@dataclass(frozen=True, eq=False)
class Processor:
    name: str
    pipeline: Callable[[Observable[Record], Any], Observable[Record]]
    tables: type
    """A dataclass whose fields are the pipeline's `Table`s."""
    reads: tuple[Topic, ...]
    """The first is its source topic, where its ticks go."""
    writes: Mapping[type[Event], Topic]
    """Where each type of record goes on leaving the pipeline. Other types end there."""
    handed: tuple[type[Event], ...] = ()
    """The types that the runner gives it directly, and not through a topic."""
    bound_time: Callable[[Event, int, int, Any], Sequence[Event]] | None = None
    """Corrects a live source record, given the runner's time, the latest allowed and the tables."""
    trusted: bool = False
    """Skips validating each row and output as it is made, which the built-in ones do for speed."""

    def with_operator(
        self,
        operator: Callable[[Any], Operator],
        *,
        tables: type = _NoTables,
        writes: Mapping[type[Event], Topic] | None = None,
        first: bool = False,
    ) -> "Processor":
        """A copy with one more operator, which is given an instance of `tables`.

        Last, it sees what the pipeline publishes. With `first`, it sees what the pipeline reads.
        """
        own, new = (get_type_hints(one, include_extras=True) for one in (self.tables, tables))
        stored = {name.partition(".")[2] for name in self.row_types}
        if taken := stored & new.keys():
            raise WiringError(f"{self.name} has a table named {min(taken)} already")
        # A field of the same name is a table that is stored under another, so it can give way.
        own = {f"{name}_" if name in new else name: hint for name, hint in own.items()}

        def pipeline(records: Observable[Record], both: Any) -> Observable[Record]:
            its = tables(*(getattr(both, name) for name in new))
            mine = self.tables(*(getattr(both, name) for name in own))
            extra = operator(its)
            if not isinstance(extra, Stage) or extra.name != _name_of(operator):
                extra = declare(_name_of(operator), extra, None, its)
            if first:
                return self.pipeline(
                    replace(extra, private=(Batch, Settled, Window))(records), mine
                )
            return extra(self.pipeline(records, mine))

        combined = make_dataclass(self.tables.__name__, (own | new).items(), frozen=True)
        writes = {**self.writes, **(writes or {})}
        return replace(self, pipeline=pipeline, tables=combined, writes=writes, trusted=False)

    @cached_property
    def row_types(self) -> dict[str, type[AnyRow]]:
        """The row type of each table, by its stored name, such as `chat.needs`."""
        types = {}
        for name, hint in get_type_hints(self.tables, include_extras=True).items():
            if get_origin(hint) is Annotated:
                hint, *notes = get_args(hint)
                name = next((note.name for note in notes if isinstance(note, StoredAs)), name)
            types[f"{self.name}.{name}"] = get_args(hint)[-1]
        return types

    @cached_property
    def timed_tables(self) -> list[str]:
        """The tables whose rows fall due."""
        return [name for name, row in self.row_types.items() if issubclass(row, Deadline)]

    @cached_property
    def stages(self) -> tuple[Stage, ...]:
        """In order. A pipeline with bare Rx operators counts as one stage."""
        tables = self.tables(*map(_NamedTable, self.row_types))

        def whole(records: Observable[Any]) -> Observable[Any]:
            return self.pipeline(records, tables)

        return stages_of(whole) or (declare(_name_of(self.pipeline), whole, None, tables),)

    def check(self) -> None:
        """Raise `WiringError`, naming the stage or table, if the pipeline cannot work."""
        _ = self._checked

    @cached_property
    def _checked(self) -> None:
        for name, row in self.row_types.items():
            if issubclass(row, Record) and row.__pydantic_generic_metadata__["parameters"]:
                raise WiringError(f"{name}: say what its rows hold, as in {row.__name__}[MyRecord]")
        if self.timed_tables and Tick not in self.reads[0].kinds:
            problem = f"needs ticks, so {self.reads[0].name} must hold `Tick` as well"
            raise WiringError(f"{self.timed_tables[0]} {problem}")
        reads = [*self.handed, *(kind for topic in self.reads for kind in topic.kinds)]
        check_wiring(self.name, self.stages, reads, self.writes)

    def tables_of(self, stage: Stage) -> list[str]:
        found = set(_table_names(stage.arguments))
        return [name for name in self.row_types if name in found]


def _name_of(function: object) -> str:
    return getattr(function, "__name__", "<lambda>").replace("<lambda>", "plug-in")


def _table_names(value: object) -> Iterator[str]:
    if isinstance(value, _NamedTable):
        yield value.name
    elif isinstance(value, tuple | list):
        for part in value:
            yield from _table_names(part)
    elif is_dataclass(value) and not isinstance(value, type):
        yield from _table_names([getattr(value, field.name) for field in fields(value)])
