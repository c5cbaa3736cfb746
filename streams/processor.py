"""A processor: operators in order, the tables that they declare, and its topics."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias, TypeVar

from reactivex import Observable

from quarkmind.model.durable import LATE_RECORDS, Deadline, Late, Panes, Pending, Timer, Watermark
from quarkmind.model.errors import WiringError
from quarkmind.model.llm import ANSWERS, REQUESTS, ModelReply, ModelRequest
from quarkmind.model.provenance import Erase
from quarkmind.model.record import Event, Record, Tick
from quarkmind.model.table import AnyRow, Declared, Table
from quarkmind.model.topic import Topic
from quarkmind.operators.stage import Operator, Stage, declare, stages_of
from quarkmind.operators.tables.declarations import (
    AllTables,
    NoTables,
    declare_tables,
    tables_taken,
)
from quarkmind.operators.tables.rules import About, Rule, Words
from quarkmind.operators.tables.upkeep import apply_rules

T = TypeVar("T")
Feature: TypeAlias = Callable[..., Operator]
"""Makes an operator. Each of its parameters is annotated with a dataclass of tables."""


@dataclass(frozen=True)
class _Placed:
    """A feature with the tables that it is given."""

    make: Feature
    tables: tuple[type, ...]
    name: str
    private: tuple[type, ...] = ()
    whole: bool = False
    """Whether it is a pipeline, whose stages count one by one."""

    def stages(self, tables: AllTables) -> tuple[Stage, ...]:
        given: list[object] = [tables.of(kind) for kind in self.tables]
        operator = self.make(*given)
        if not callable(operator):
            raise WiringError(f"{self.name} must return an operator, such as `on(...)`", self.name)
        if self.whole and (inner := stages_of(operator)):
            return inner
        if not isinstance(operator, Stage) or operator.name != self.name:
            operator = declare(self.name, operator, None, *given)
        return (replace(operator, private=self.private),)


class Deferred:
    """A built-in processor's features, imported when it first needs them.

    Most commands need only its topics, and importing every operator takes half a second.
    """

    def __init__(self, features: Callable[[], Sequence[Feature]]) -> None:
        self._features = features

    def __iter__(self) -> Iterator[Feature]:
        return iter(self._features())


class Repair(NamedTuple):
    """Mends a key's rows after they were rebuilt from only part of its records."""

    reads: tuple[Topic, ...]
    tables: type
    mend: Callable[[Any, Sequence[Event]], None]
    """It is given `tables`, and the key's records that those topics still hold, topic by topic."""


@dataclass(frozen=True, eq=False)
class Processor:
    name: str
    pipeline: Iterable[Feature | _Placed] | Callable[[Observable[Record], Any], Observable[Record]]
    """Operators in order; or one function of the records and of an instance of `tables`."""
    tables: type = NoTables
    reads: tuple[Topic, ...] = ()
    """The first is its source topic. Its ticks go there, if that holds `Tick`."""
    writes: Mapping[type[Event], Topic] = field(default_factory=dict)
    """Where each type of record goes on leaving the pipeline. Other types end there."""
    handed: tuple[type[Event], ...] = ()
    """The types that the runner gives it directly, and not through a topic."""
    bound_time: Callable[[Event, int, int, int], Sequence[Event]] | None = None
    """Corrects a live source record, given the key's time, the runner's and the latest allowed."""
    repair: Callable[[], Repair] | None = None
    seldom_used: bool = False
    """Most deployments leave its tables empty, so it takes no cache from a worker's other roles."""
    trusted: bool = False
    """Skips validating each row and output as it is made, which the built-in ones do for speed."""

    built_in: bool = False
    """Its topics are all QuarkMind's own, and a live key's deadlines never wait for a backfill."""

    def with_operator(
        self,
        operator: Feature,
        *,
        tables: type | None = None,
        writes: Mapping[type[Event], Topic] | None = None,
        first: bool = False,
    ) -> "Processor":
        """A copy with one more operator. It is given `tables`, or what its annotations name.

        Last, it sees what the pipeline publishes. With `first`, it sees what the pipeline reads.
        """
        new = _place(operator, tables)
        if first:
            pipeline = (replace(new, private=_durable_results()), *self._placed)
        else:
            pipeline = (*self._placed, new)
        writes = {**self.writes, **(writes or {})}
        copy = replace(self, pipeline=pipeline, writes=writes, trusted=False)
        _ = copy.all_tables  # so that a mistake in them is raised at the caller's line
        return copy

    @cached_property
    def wired(self) -> "Processor":
        """With the topics that its durable operators need: for a model, and for late records."""
        if isinstance(self.pipeline, Deferred):  # it lists them itself
            return self
        rows, reads, writes = self.row_types.values(), tuple(self.reads), dict(self.writes)
        if any(issubclass(row, Panes) for row in rows):
            writes.setdefault(Late, LATE_RECORDS)
        if any(issubclass(row, Pending) for row in rows):
            writes.setdefault(ModelRequest, REQUESTS)
            reads += () if self.replies else (ANSWERS,)
        same = (reads, writes) == (self.reads, self.writes)
        return self if same else replace(self, reads=reads, writes=writes)

    @property
    def serves(self) -> str:
        """The name of the processor whose work it does, which is its own."""
        return self.name

    @property
    def replies(self) -> Topic | None:
        """The topic on which the pool answers it."""
        return next((t for t in self.reads if issubclass(t.kinds[0], ModelReply)), None)

    @cached_property
    def _placed(self) -> tuple[_Placed, ...]:
        if not callable(pipeline := self.pipeline):
            return tuple(one if isinstance(one, _Placed) else _place(one) for one in pipeline)

        def make(tables: object) -> Operator:
            return lambda records: pipeline(records, tables)

        return (_Placed(make, (self.tables,), _name_of(pipeline), whole=True),)

    @cached_property
    def all_tables(self) -> AllTables:
        """Their declarations."""
        return declare_tables(self.name, (kind for one in self._placed for kind in one.tables))

    def declared(self, tables: type[T]) -> T:
        """A dataclass of its tables, by whose fields a store can be asked for their rows."""
        alone = isinstance(self.pipeline, Deferred) and tables is not AllTables
        return (declare_tables(self.name, [tables]) if alone else self.all_tables).of(tables)

    def over(self, tables: Mapping[str, Table[Any]]) -> AllTables:
        """Its tables with rows, given by their stored names."""
        declared = self.all_tables.declared.items()
        return replace(self.all_tables, tables={name: tables[one.name] for name, one in declared})

    @cached_property
    def row_types(self) -> dict[str, type[AnyRow]]:
        """The row type of each table, by its stored name, such as `chat.needs`."""
        return {table.name: table.row_type for table, _ in self.all_tables}

    @cached_property
    def timed_tables(self) -> list[Declared[Any]]:
        """The tables whose rows fall due."""
        return [table for table, _ in self.all_tables if issubclass(table.row_type, Deadline)]

    @cached_property
    def stages(self) -> tuple[Stage, ...]:
        """In order. A pipeline with bare Rx operators counts as one stage."""
        return self.stages_over(self.all_tables)

    def stages_over(self, tables: AllTables) -> tuple[Stage, ...]:
        """Its stages, made anew on these tables."""
        placed = self._placed
        has_rules = any(table.rules for table, _ in tables if table.row_type is not Watermark)
        if has_rules and all(one.make is not apply_rules for one in placed):
            placed = (_place(apply_rules), *placed)
        return tuple(stage for one in placed for stage in one.stages(tables))

    def check(self) -> None:
        """Raise `WiringError`, naming the stage or table, if the pipeline cannot work."""
        if not (isinstance(self.reads, tuple | list) and self.reads):
            raise WiringError(f"{self.name} reads no topic: write reads=(TOPIC,)")
        for topic in (*self.reads, *self.writes.values()):
            if not isinstance(topic, Topic):
                raise WiringError(f"{self.name}: {topic!r} is no Topic: write Topic(NAME, Type)")
        for kind, topic in self.writes.items():
            if not (isinstance(kind, type) and _meets(kind, topic.kinds)):
                name = getattr(kind, "__name__", kind)
                raise WiringError(f"{self.name} writes {name} to {topic}, which does not hold that")
        _ = self.wired._checked

    @cached_property
    def _checked(self) -> None:
        reads = [*self.handed, *(kind for topic in self.reads for kind in topic.kinds)]
        reads += [Tick] if self.timed_tables else []
        for topic in (*self.reads, *self.writes.values()):
            if wrong := [kind for kind in topic.kinds if not issubclass(kind, Event)]:
                problem = f"holds {_names(wrong)}, which must extend `Event` to be on a topic"
                raise WiringError(f"{topic.name} {problem}", wrong[0].__name__)
        for rule, table, _ in self.all_tables.under(Rule):
            if type(rule) in (Words, About) and Erase not in reads:
                raise WiringError(
                    f"{table.name}: its rule cannot hold, as no erasure comes to {self.name}"
                )
        timers = [table.name for table in self.timed_tables if issubclass(table.row_type, Timer)]
        if timers and not any(_meets(Tick, stage.consumes) for stage in self.stages):
            problem = "nothing fires its rows. Compose in `Timers.fire()`"
            raise WiringError(f"{timers[0]}: {problem}", timers[0].rpartition(".")[2])
        _check_wiring(self.name, self.stages, reads, self.writes)

    def tables_in(self, value: object) -> list[str]:
        """The stored names of the declared tables anywhere in a stage's arguments, or the like."""
        found = set(_table_names(value))
        return [name for name in self.row_types if name in found]


def _durable_results() -> tuple[type, ...]:
    """Imported late, as `Deferred` features are."""
    from quarkmind.operators.durable.ask_model import Answered
    from quarkmind.operators.durable.debounce import Batch
    from quarkmind.operators.durable.folding import Window
    from quarkmind.operators.durable.request_reply import Settled

    return Answered, Batch, Settled, Window


def _place(operator: Feature, tables: type | None = None) -> _Placed:
    return _Placed(operator, (tables,) if tables else tables_taken(operator), _name_of(operator))


def _name_of(function: object) -> str:
    return getattr(function, "__name__", "<lambda>").replace("<lambda>", "plug-in")


def _table_names(value: object) -> Iterator[str]:
    if isinstance(value, Declared):
        yield value.name
    elif isinstance(value, tuple | list | AllTables):
        for part in value:
            yield from _table_names(part)
    elif is_dataclass(value) and not isinstance(value, type):
        yield from _table_names([getattr(value, field.name) for field in fields(value)])


def _check_wiring(
    processor: str, stages: Sequence[Stage], reads: Iterable[type], writes: Collection[type]
) -> None:
    """Raise `WiringError` if nothing can give a stage a record, or if its output goes nowhere."""
    arriving = set(reads)
    for number, stage in enumerate(stages):
        if stage.optional:
            arriving |= set(stage.emits or ())
            continue
        if missing := _follow(stage, arriving):
            problem = f"consumes {_names(missing)}, which nothing before it gives"
            raise WiringError(f"{processor}: the stage {stage.name} {problem}", stage.name)
        wanted = {*writes, *(kind for later in stages[number:] for kind in later.consumes)}
        wanted -= {*stage.private} - {*stage.consumes}
        if unused := [kind for kind in stage.emits or () if not _meets(kind, wanted)]:
            problem = f"emits {_names(unused)}, which no later stage consumes and no topic takes"
            raise WiringError(f"{processor}: the stage {stage.name} {problem}", stage.name)


def _follow(stage: Stage, arriving: set[type]) -> list[type]:
    """Change `arriving` into what leaves the stage. Returns what it needs and cannot get."""
    if stage.emits is None:  # it is held only to being able to run, and may yield anything
        runs = any(_meets(kind, arriving) for kind in stage.consumes)
        arriving.add(object)
        return [] if runs else list(stage.consumes)
    missing = []
    for step in stage.steps:
        missing += [kind for kind in step.kinds if not _meets(kind, arriving)]
        if not step.keep:
            arriving -= {kind for kind in arriving if issubclass(kind, step.kinds)}
        arriving |= set(stage.emits)
    return missing


def _meets(kind: type, others: Iterable[type]) -> bool:
    return any(issubclass(kind, other) or issubclass(other, kind) for other in others)


def _names(kinds: Iterable[type]) -> str:
    return ", ".join(dict.fromkeys(kind.__name__ for kind in kinds))
