"""What a runner needs to know about a pipeline."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, make_dataclass, replace
from functools import cached_property
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from reactivex import Observable

from quarkmind.model.record import Event, Record
from quarkmind.model.topic import Topic


@dataclass(frozen=True)
class _NoTables:
    pass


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

    def with_operator(
        self,
        operator: Callable[[Any], Callable[[Observable[Any]], Observable[Any]]],
        *,
        tables: type = _NoTables,
        writes: Mapping[type[Event], Topic] | None = None,
        first: bool = False,
    ) -> "Processor":
        """A copy with one more operator, which is given an instance of `tables`.

        Last, it sees what the pipeline publishes. With `first`, it sees what the pipeline reads.
        """
        own, added = get_type_hints(self.tables), get_type_hints(tables)
        if taken := own.keys() & added.keys():
            raise ValueError(f"{self.name} has a table named {min(taken)} already")

        def pipeline(records: Observable[Record], both: Any) -> Observable[Record]:
            extra = operator(tables(*(getattr(both, name) for name in added)))
            mine = self.tables(**{name: getattr(both, name) for name in own})
            return (
                self.pipeline(extra(records), mine)
                if first
                else extra(self.pipeline(records, mine))
            )

        combined = make_dataclass(
            self.tables.__name__, added.items(), bases=(self.tables,), frozen=True
        )
        return replace(
            self, pipeline=pipeline, tables=combined, writes={**self.writes, **(writes or {})}
        )

    @cached_property
    def row_types(self) -> dict[str, type[Record]]:
        """The row type of each table, by its stored name, such as `chat.needs`."""
        types = {}
        for name, hint in get_type_hints(self.tables, include_extras=True).items():
            if get_origin(hint) is Annotated:
                hint, (name,) = get_args(hint)
            types[f"{self.name}.{name}"] = get_args(hint)[-1]
        return types

    @property
    def deadlines(self) -> str | None:
        """The name of its table of deadlines, if it has one."""
        name = f"{self.name}.deadlines"
        return name if name in self.row_types else None
