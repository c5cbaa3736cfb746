"""What a replay adds to the story: the odds and both builds. Nothing is told before its time."""

from bisect import bisect_right
from collections.abc import Iterator

from quarkmind.model.game.catalog import count_role, fold
from quarkmind.model.game.clock import loops
from quarkmind.model.game.frame import Setup
from quarkmind.model.game.hindsight import Build
from quarkmind.operators.game.analysis import Began, FrameAnalysis, gated
from quarkmind.operators.game.phrases import joined, some
from quarkmind.operators.game.remarks.story import Point
from quarkmind.operators.game.remarks.tables import Outline, RemarkTables, Story
from quarkmind.operators.game.review.odds import odds_of
from quarkmind.operators.game.review.openings import name_opening
from quarkmind.operators.stage import Operator, stage

_OPENINGS_SHOW, _BUILDS_SHOW = loops(115), loops(270)
_ODDS_SETTLE = loops(180)  # before this, one worker moves them by several points
_READINGS_HELD = 4  # some 20 s
_SWING = 15  # points
_TELLING = frozenset(
    {
        *("Armory", "FusionCore", "GhostAcademy"),
        *("DarkShrine", "FleetBeacon", "RoboticsBay", "Stargate", "TemplarArchive"),
        *("BanelingNest", "Hive", "HydraliskDen", "LurkerDenMP", "NydusNetwork", "Spire"),
    }
)
"""Buildings that give away what a player is going for."""


@stage()
def outline_replay(tables: RemarkTables) -> Operator:
    """Keep the odds and the builds of a replay of one against one, as it begins."""
    outlines = tables.outlines

    def keep(began: Began) -> None:
        if (hindsight := began.hindsight) and hindsight.enemy:
            setup = began.game.setup
            races = setup.player.race, setup.opponents[0].race
            odds = odds_of(hindsight.own, hindsight.enemy, *races)
            outlines[began.game.id] = Outline(
                odds=tuple((point.loop, round(100 * point.win)) for point in odds),
                build=_without_workers(hindsight.own.build),
                enemy_build=_without_workers(hindsight.enemy.build),
            )

    return gated("commentary", Began, keep, keep=True)


def _without_workers(build: Build) -> Build:
    return tuple(step for step in build if not count_role({step.name: 1}, "worker"))


def odds(outline: Outline, loop: int, story: Story) -> Iterator[Point]:
    """If they have moved far since they were last told, and stayed there.

    They go by what stands on the map, which says nothing about who wins a base trade.
    """
    index = bisect_right(outline.odds, loop, key=lambda point: point[0])
    if not index or loop < _ODDS_SETTLE or "base_trade" in story.told:
        return
    now, before = outline.odds[index - 1][1], int(story.told.get("odds", outline.odds[0][1]))
    lately = outline.odds[max(index - _READINGS_HELD, 0) : index]
    if all(abs(win - before) >= _SWING for _, win in lately):
        words, rising = {"now": now, "before": before}, now > before
        if min(now, before) <= 45 and max(now, before) >= 55:
            yield Point(
                "odds_turn_for" if rising else "odds_turn_against", words, ("odds", str(now))
            )
        else:
            yield Point("odds_rise" if rising else "odds_fall", words, ("odds", str(now)))


def builds(outline: Outline, analysis: FrameAnalysis, since: int, story: Story) -> Iterator[Point]:
    """Both openings, how they went on, and then the enemy's telling buildings."""
    loop, told = analysis.frame.loop, story.told.get("openings")
    if loop >= _OPENINGS_SHOW and (told is None or (since < _BUILDS_SHOW <= loop)):
        own, enemy = _openings(outline, analysis.game.setup, loop)
        if own and enemy:
            words = {"own": own, "enemy": enemy}
            yield Point("builds" if told else "openings", words, ("openings", f"{own}/{enemy}"))
        return
    first: dict[str, int] = {}
    for step in outline.enemy_build:
        first.setdefault(fold(step.name), step.loop)
    new = [name for name, at in first.items() if name in _TELLING and since < at <= loop]
    if new:
        yield Point("enemy_builds", {"buildings": joined([some(name, 1) for name in new])})


def _openings(outline: Outline, setup: Setup, loop: int) -> Iterator[str]:
    for build, player in ((outline.build, setup.player), (outline.enemy_build, setup.opponents[0])):
        yield name_opening(tuple(step for step in build if step.loop <= loop), player.race)
