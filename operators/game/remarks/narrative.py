"""What an arc adds to the story of a game."""

from collections.abc import Iterator

from quarkmind.model.game.catalog import TYPES, label, value_of
from quarkmind.model.game.clock import game_time, loops
from quarkmind.operators.game.analysis import FrameAnalysis
from quarkmind.operators.game.perception.tables import Period
from quarkmind.operators.game.phrases import dearest, joined, number
from quarkmind.operators.game.position import Position
from quarkmind.operators.game.remarks.story import Point
from quarkmind.operators.game.remarks.tables import Story

_OPENING = loops(150)
_WORKERS_THAT_MATTER, _ARMY_THAT_MATTERS = 4, 400
_COMMITTED_BY, _FEW_WORKERS = loops(420), 26
_CORE_SHARE, _SMALLEST_CORE = 0.25, 800
_FIGHTING = frozenset({"holding", "bleeding", "attacking"})


def chapter(
    analysis: FrameAnalysis, position: Position, arc: Period, story: Story
) -> Iterator[Point]:
    """What the arc was about. It is news only if the last was about something else."""
    if analysis.frame.loop < _OPENING:
        return
    if entry := _chapter(analysis, position, arc, story.told.get("chapter", "").partition(":")[0]):
        # A new base, or many more workers lost, moves the same chapter on.
        step = {"economy": position.bases, "bleeding": analysis.frame.workers // 15}.get(entry, 0)
        yield Point(entry, thread=("chapter", f"{entry}:{step}"))


def _chapter(analysis: FrameAnalysis, position: Position, arc: Period, last: str) -> str | None:
    frame, posture = analysis.frame, analysis.intel.posture
    workers, army = frame.workers - arc.workers, position.army_value - arc.army
    one_base = position.bases + position.bases_coming == 1
    if "under attack" in arc.parts:
        if -workers >= max(_WORKERS_THAT_MATTER, arc.workers / 6):
            return "bleeding"
        return "holding" if posture == "defending" and last != "bleeding" else None
    if "fighting" in arc.parts:
        return "attacking" if posture == "attacking" and 4 * army > -arc.army else None
    if analysis.intel.fight:
        return None
    if workers >= _WORKERS_THAT_MATTER and last in ("bleeding", "rebuilding"):
        return "rebuilding"
    if workers >= _WORKERS_THAT_MATTER and 2 * workers * position.worker.value >= army:
        return "staying" if one_base else "economy"
    if army < _ARMY_THAT_MATTERS:
        return None
    if last in _FIGHTING or last == "regrouping":
        return "regrouping"
    stopped = workers <= 1 and frame.workers <= _FEW_WORKERS and frame.loop <= _COMMITTED_BY
    return "committing" if one_base and stopped else "arming"


def threads(position: Position, story: Story) -> Iterator[Point]:
    """What runs through the whole game: the battles, and the make-up of the army."""
    if story.battles >= 3:
        yield Point("battles", _record(story), ("battles", str(story.battles)))
    army = {name: n for name, n in position.army.items() if TYPES[name].role == "army"}
    share = _CORE_SHARE * value_of(army)
    core = [name for name in dearest(army)[:2] if value_of({name: army[name]}) >= share]
    if core and value_of(army) >= _SMALLEST_CORE:
        known = set(story.told.get("core", "").split())
        names = joined([label(name, 2) for name in core])
        yield Point("core", {"core": names}, ("core", " ".join(sorted(known | {*core}))))


def ending(analysis: FrameAnalysis, story: Story) -> Iterator[Point]:
    frame = analysis.frame
    if frame.result and frame.result != "unknown":
        record = ", after {battles} battles, of which you won {won}".format_map(_record(story))
        words = {"time": game_time(frame.loop), "record": record if story.battles > 1 else ""}
        yield Point(frame.result, words)


def _record(story: Story) -> dict[str, object]:
    counts = {"battles": story.battles, "won": story.battles_won, "lost": story.battles_lost}
    return {name: number(count) if count else "none" for name, count in counts.items()}
