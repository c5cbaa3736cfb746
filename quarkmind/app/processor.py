"""What a runner needs to know about a pipeline."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args, get_type_hints

from reactivex import Observable

from quarkmind.model.record import Event, Record
from quarkmind.model.topic import Topic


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

    @cached_property
    def row_types(self) -> dict[str, type[Record]]:
        """The row type of each table, by its stored name, such as `chat.needs`."""
        fields = get_type_hints(self.tables)
        return {f"{self.name}.{field}": get_args(hint)[-1] for field, hint in fields.items()}

    @property
    def deadlines(self) -> str | None:
        """The name of its table of deadlines, if it has one."""
        name = f"{self.name}.deadlines"
        return name if name in self.row_types else None
