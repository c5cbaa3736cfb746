"""Tells the player how their prompts went."""

from collections.abc import Iterator, Sequence

from quarkmind.model.game.clock import game_time, seconds
from quarkmind.model.game.frame import CoachName
from quarkmind.model.game.ladder import BriefingLine, Target, TargetResult
from quarkmind.operators.game.ladder.builds import EARLY, LATE, step_label
from quarkmind.operators.game.ladder.tables import Timings

_MOST_NAMED = 4
_SAME_STEP = 6 * LATE  # a start further from the build's time belongs to another step
_WORDS = {"build": ("Build", "steps on time"), "drill": ("Reminders", "acted on")}


def report_lines(
    results: Sequence[TargetResult], played: Timings, coach: CoachName, fewest_games: int
) -> Iterator[BriefingLine]:
    checked = [result for result in results if result.outcome != "neutral"]
    if not checked:
        yield BriefingLine(
            label="Prompts", text="The replay cannot show whether they were followed."
        )
        return
    for kind, (label, verb) in _WORDS.items():
        if its := [result for result in checked if result.kind == kind]:
            text = f"{sum(result.outcome == 'endorsed' for result in its)} of {len(its)} {verb}."
            usual = [result.usual for result in its if result.usual is not None]
            if len(usual) == len(its):
                text += f" Without prompts, you usually manage {sum(usual):.0f}."
            yield BriefingLine(label=label, text=text)
            if kind == "build" and (misses := list(_misses(its, played))[:_MOST_NAMED]):
                yield BriefingLine(label="First misses", text=f"{'; '.join(misses)}.")
    if any(result.chance is not None for result in checked):
        text = f"Only what you did beyond your habits counts for {coach.title()}."
    else:
        text = (
            f"Not counted for {coach.title()} yet: it takes {fewest_games} reviewed "
            f"{played.race} games without prompts to know your habits."
        )
    yield BriefingLine(label="Trust", text=text)


def _misses(steps: Sequence[TargetResult], played: Timings) -> Iterator[str]:
    """A missed step is paired with the nearest start of its type that is not another's."""
    spare = {name: list(starts) for name, starts in played.starts.items()}

    def take(target: Target, loops: Sequence[int]) -> int:
        for loop in loops:
            spare[target.name].remove(loop)
        return len(loops)

    started = [
        take(t, [loop for loop in spare.get(t.name, ()) if t.since <= loop <= t.until][: t.count])
        for t in (step.target for step in steps)
    ]
    for step, count in zip(steps, started, strict=True):
        if step.outcome != "challenged":
            continue
        target, due = step.target, step.target.since + EARLY
        what = f"{step_label(target.name, target.count)} at {game_time(due)}"
        off = min((loop - due for loop in spare.get(target.name, ())), key=abs, default=None)
        if count:
            yield f"{what}, only {count} of {target.count}"
        elif off is None or abs(off) > _SAME_STEP:
            yield f"{what}, skipped"
        else:
            take(target, [due + off])
            yield f"{what}, {seconds(abs(off))} s {'late' if off > 0 else 'early'}"
