"""Stages: the operators that a pipeline is made of.

A pipeline carries records of several types. A step, made by `on`, `before`, `after` or `branch`,
acts on its own types and lets the rest pass. Each record that it yields runs through the rest of
the pipeline before the step continues. A stage is a named run of steps that declares its output.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial, wraps
from types import GeneratorType
from typing import Any, ParamSpec, TypeAlias, TypeVar

from reactivex import Observable, Subject, abc, never

from quarkmind.model.errors import WiringError
from quarkmind.model.record import Record

Operator: TypeAlias = Callable[[Observable[Any]], Observable[Any]]
R = TypeVar("R")
P = ParamSpec("P")
Handler: TypeAlias = Callable[[R], Iterable[object] | None]
Combiner: TypeAlias = Callable[[Sequence[R]], int]
"""Given records of one type, it takes in the first ones that would only change rows, and says how
many. Its rows need no validating. If it raises, it has taken none."""
Kinds: TypeAlias = type[R] | tuple[type[R], ...]


def on(kind: Kinds[R], handle: Handler[R]) -> Operator:
    """Replace each record of this type with whatever `handle` yields."""
    return Step(as_tuple(kind), handle, keep=False)


def after(kind: Kinds[R], handle: Handler[R]) -> Operator:
    """Pass each record of this type on, then follow it with whatever `handle` yields.

    So `handle` runs once the later stages have seen the record.
    """
    return Step(as_tuple(kind), handle, keep=True)


def before(kind: Kinds[R], handle: Handler[R]) -> Operator:
    """Precede each record of this type with whatever `handle` yields, then pass it on.

    So handlers run in the order in which their stages are listed.
    """
    return Step(as_tuple(kind), handle, keep=True, leads=True)


def drop(kind: Kinds[Any]) -> Operator:
    """End the records of this type."""
    return on(kind, _nothing)


def _nothing(_: object) -> None:
    pass


def branch(kind: Kinds[Any], *operators: Operator, keep: bool = False) -> Operator:
    """Send records of this type through stock Rx operators, which the other types bypass.

    With `keep`, each record is also passed on as it was, ahead of what the operators make of it.
    """
    for part in operators:
        if isinstance(part, Stage) and not all(issubclass(k, kind) for k in part.consumes):
            raise WiringError(f"{part.name} needs other records too: put it outside `branch`")
    return Step(as_tuple(kind), _through(operators, "a branch"), keep)


def stage(emits: Kinds[Any] = ()) -> Callable[[Callable[P, Operator]], Callable[P, Operator]]:
    """Declare the function that makes a stage.

    The stage consumes the types that its steps name, may yield only those in `emits`, and uses the
    tables among the function's arguments.
    """

    def decorate(make: Callable[P, Operator]) -> Callable[P, Operator]:
        @wraps(make)
        def declared(*args: P.args, **named: P.kwargs) -> Operator:
            return declare(make.__name__, make(*args, **named), emits, *args, *named.values())

        return declared

    return decorate


def declare(name: str, operator: Operator, emits: Kinds[Any] | None, *arguments: object) -> "Stage":
    """Make a stage of an operator. With `emits` None, it may yield anything."""
    inner = stages_of(operator)
    if inner is None:
        if emits is not None:
            raise WiringError(f"{name}: put its stock Rx operators inside `branch`")
        inner = (Stage(name, (Step((object,), _through((operator,), name), keep=False),)),)
    steps = tuple(replace(s, part_of=s.part_of or name) for part in inner for s in part.steps)
    parts = [part for part in inner if part.emits is not None]
    uses = tuple(
        dict.fromkeys(used for part in parts for used in (part.name, *part.uses) if used != name)
    )
    if emits is None and not 0 < len(parts) == len(inner):
        return Stage(name, steps, None, uses, arguments)
    emitted = (*as_tuple(emits or ()), *(kind for part in parts for kind in part.emits or ()))
    return Stage(name, steps, tuple(dict.fromkeys(emitted)), uses, arguments)


def stages_of(operator: Operator) -> "tuple[Stage, ...] | None":
    """The stages that an operator is composed of, or None if it has bare Rx operators."""
    source: Observable[Any] = never()
    result = operator(source)
    return result.stages if isinstance(result, _Stages) and result.upstream is source else None


def combiner_of(stages: Iterable["Stage"], kind: type) -> Combiner[Any] | None:
    """That of the only step which takes this type."""
    takers = [step for part in stages for step in part.steps if issubclass(kind, step.kinds)]
    return takers[0].combine if len(takers) == 1 else None


def as_tuple(kinds: Kinds[R]) -> tuple[type[R], ...]:
    return kinds if isinstance(kinds, tuple) else (kinds,)


@dataclass(slots=True)
class Guarded:
    """A result that runs through the later stages inside a context, which may catch their error."""

    result: object
    guard: AbstractContextManager[object]


@dataclass(frozen=True)
class Step:
    kinds: tuple[type, ...]
    handle: Handler[Any]
    keep: bool
    leads: bool = False
    """Whether `handle` runs ahead of the later stages, for a record that is kept."""
    part_of: str = ""
    """The name of the innermost stage that was declared around it."""
    combine: Combiner[Any] | None = None
    """What a runner may give records to in bulk, if no other step wants them."""

    def __call__(self, source: Observable[Any]) -> Observable[Any]:
        return Stage(getattr(self.handle, "__name__", "step"), (self,))(source)


@dataclass(frozen=True)
class Stage:
    name: str
    steps: tuple[Step, ...]
    emits: tuple[type, ...] | None = None
    """None if it does not say."""
    uses: tuple[str, ...] = ()
    """The names of the stages that it is built from."""
    arguments: tuple[object, ...] = ()
    private: tuple[type, ...] = ()
    """The types that end with it, if it emits them: later stages would take them for their own."""
    optional: bool = False
    """Whether it may sit in a pipeline that gives it only some of its types, and takes none."""

    @property
    def consumes(self) -> tuple[type, ...]:
        return tuple(dict.fromkeys(kind for step in self.steps for kind in step.kinds))

    def __call__(self, source: Observable[Any]) -> Observable[Any]:
        if isinstance(source, _Stages):
            return _Stages(source.upstream, (*source.stages, self))
        return _Stages(source, (self,))


def _through(operators: tuple[Operator, ...], name: str) -> Handler[Any]:
    results, completed = list[object](), list[bool]()

    def connected() -> Subject[Any]:
        inlet = Subject[Any]()
        # With no error handler, Rx raises an error out of `on_next`.
        inlet.pipe(*operators).subscribe(
            results.append, on_completed=lambda: completed.append(True)
        )
        return inlet

    inlet = connected()

    def handle(record: object) -> list[object]:
        nonlocal inlet
        results.clear()
        try:
            inlet.on_next(record)
        except Exception:
            inlet = connected()  # an error ends a subscription
            raise
        if completed:
            raise WiringError.completed(name)
        return results.copy()

    return handle


class _Stages(Observable[Any]):
    """Neighbouring stages share one subscription, and a record skips those that would ignore it.

    Otherwise passing records along costs more than acting on them.
    """

    def __init__(self, upstream: Observable[Any], stages: tuple[Stage, ...]) -> None:
        super().__init__(self._connect)
        self.upstream, self.stages = upstream, stages

    def _connect(
        self, observer: abc.ObserverBase[Any], scheduler: abc.SchedulerBase | None = None
    ) -> abc.DisposableBase:
        routes = _Routes(lambda _: ((observer.on_next, None),))
        for part in reversed(self.stages):
            if part.private:
                routes = _routes_from(Step(part.private, _nothing, keep=False), part, routes)
            for step in reversed(part.steps):
                routes = _routes_from(step, part, routes)
        return self.upstream.subscribe(
            partial(_run, routes),
            observer.on_error,
            observer.on_completed,
            scheduler=scheduler,
        )


_Route: TypeAlias = tuple[tuple[Handler[Any], "_Routes | None"], ...]
"""The handlers that a record meets, in order, each with the routes of what it yields."""


class _Routes(dict[type, _Route]):
    """For each type, its route from one step to the end. Each is worked out once."""

    def __init__(self, find: Callable[[type], _Route]) -> None:
        self._find = find

    def __missing__(self, kind: type) -> _Route:
        return self.setdefault(kind, self._find(kind))


_PLAIN = {GeneratorType, list, tuple}


def _run(routes: _Routes, record: object) -> None:
    for handle, onward in routes[type(record)]:
        results = handle(record)
        if results and onward is not None:
            if type(results) not in _PLAIN and isinstance(results, Record):
                results = (results,)  # or its fields would be taken for its results
            for result in results:
                _run(onward, result)


def _routes_from(step: Step, owner: Stage, onward: _Routes) -> _Routes:
    def run_guarded(guarded: Guarded) -> None:
        with guarded.guard:
            _run(results, guarded.result)

    def route_result(kind: type) -> _Route:
        if kind is Guarded:
            return ((run_guarded, None),)
        if owner.emits is not None and not issubclass(kind, owner.emits):
            raise WiringError(f"{owner.name} yielded {kind.__name__}, which it does not declare")
        return onward[kind]

    def route(kind: type) -> _Route:
        if not issubclass(kind, step.kinds):
            return onward[kind]
        if step.handle is _nothing:
            return ()
        if step.leads:
            return (step.handle, results), *onward[kind]
        return *(onward[kind] if step.keep else ()), (step.handle, results)

    results = _Routes(route_result)
    return _Routes(route)
