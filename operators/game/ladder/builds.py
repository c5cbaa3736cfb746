"""The calls of a build, and the words and times of all prompts, from `lines.toml`."""

import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import Literal

from quarkmind.model.game.catalog import TYPES, UPGRADES, Race, Role, fold, label
from quarkmind.model.game.clock import LOOPS_PER_MINUTE, loops
from quarkmind.model.game.frame import CoachName
from quarkmind.model.game.hindsight import Build, BuildStep
from quarkmind.model.game.ladder import ChosenBuild, Target
from quarkmind.model.record import Record
from quarkmind.operators.game.ladder.tables import Cue
from quarkmind.operators.game.phrases import number

BUILD_LASTS = 6 * LOOPS_PER_MINUTE
"""What a player made later was an answer to that game's opponent."""
ONE_CALL = loops(10)
"""Steps this close together are called together."""
LEAD = loops(5)
EARLY, LATE = loops(15), loops(20)
"""How far from the build's time a step still counts as on time."""

_BY_SUPPLY_UNTIL = 3 * LOOPS_PER_MINUTE
_SUPPLY_CALLED = 2  # the later ones depend on what the player has lost


class Reminder(Record):
    """`lines.toml` explains the fields."""

    at: tuple[int, ...]
    do: str
    start: Role | Literal["upgrade"] | None = None
    count: int = 1
    goal: str = ""
    trouble: str = ""


class Lines(Record):
    build: dict[CoachName, tuple[str, ...]]
    remind: dict[CoachName, str]
    drills: dict[str, Reminder]


LINES = Lines.model_validate(
    tomllib.loads(files(__package__).joinpath("lines.toml").read_text(encoding="utf-8"))
)


def choose_build(
    builds: Sequence[ChosenBuild], race: Race | None, against: Race | None
) -> ChosenBuild | None:
    """One of this matchup, or else the first of this race."""
    playable = [build for build in builds if build.race == race]
    return next((b for b in playable if b.against == against), next(iter(playable), None))


def build_cues(build: ChosenBuild, coach: CoachName) -> Iterator[Cue]:
    steps, wordings, turn = list(_worth_calling(build.steps)), LINES.build[coach], 0
    while steps:
        first = steps[0]
        together = [step for step in steps if step.loop - first.loop < ONE_CALL]
        steps = steps[len(together) :]
        counts = Counter(step.name for step in together)
        times = {name: [s.loop for s in together if s.name == name] for name in counts}
        *others, last = (_called(name, count) for name, count in counts.items())
        what = f"{', '.join(others)} and {last}" if others else last
        at = f" at {first.supply}" if first.loop < _BY_SUPPLY_UNTIL else ""
        text = wordings[turn % len(wordings)].format(what=what, at=at)
        turn += 1
        yield Cue(
            loop=max(first.loop - LEAD, 0),
            kind="build",
            text=text[0].upper() + text[1:],
            targets=tuple(
                Target(name=name, count=len(due), since=due[0] - EARLY, until=due[-1] + LATE)
                for name, due in times.items()
            ),
            source=build.game,
        )


def step_label(name: str, count: int = 1) -> str:
    """Zerglings hatch in pairs, and so are always plural."""
    return UPGRADES[name].label if name in UPGRADES else label(name, count * TYPES[name].batch)


def _called(name: str, count: int) -> str:
    return step_label(name) if count == 1 else f"{number(count)} {step_label(name, count)}"


def _worth_calling(steps: Build) -> Iterator[BuildStep]:
    """Buildings and upgrades, and the first of each army unit."""
    made: Counter[str] = Counter()
    for step in steps:
        name = fold(step.name)
        item = TYPES.get(name) or UPGRADES.get(name)
        if item is None or item.role == "worker" or not 0 < step.loop <= BUILD_LASTS:
            continue
        made[name] += 1
        most = _SUPPLY_CALLED if item.role == "supply" else len(steps) if item.is_building else 1
        if made[name] <= most:
            yield step.but(name=name)
