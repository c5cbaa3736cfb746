"""Checks that a pipeline's stages fit together."""

from collections.abc import Collection, Iterable, Sequence

from quarkmind.model.errors import WiringError
from quarkmind.operators.stage import Stage


def check_wiring(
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
            raise WiringError(f"{processor}: the stage {stage.name} {problem}")
        wanted = {*writes, *(kind for later in stages[number:] for kind in later.consumes)}
        wanted -= {*stage.private} - {*stage.consumes}
        if unused := [kind for kind in stage.emits or () if not _meets(kind, wanted)]:
            problem = f"emits {_names(unused)}, which no later stage consumes and no topic takes"
            raise WiringError(f"{processor}: the stage {stage.name} {problem}")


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
