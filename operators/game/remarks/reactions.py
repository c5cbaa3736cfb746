"""What there is to say about each kind of moment."""

from collections.abc import Callable, Iterator, Mapping

from quarkmind.model.game.catalog import TYPES, label, value_of
from quarkmind.model.game.moments import Fight, Moment
from quarkmind.operators.game.analysis import FrameAnalysis
from quarkmind.operators.game.perception.fights import is_battle
from quarkmind.operators.game.phrases import counted, dearest, some
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.game.position import OPENING_SUPPLY, Position
from quarkmind.operators.game.remarks.story import Point

_CLEAR_WIN = 1.3
_LARGE_BANK = 1000
_SMALLEST_BATTLE = 800  # both sides' casualties, in resources


def reactions(analysis: FrameAnalysis) -> Iterator[Point]:
    for moment in analysis.moments:
        yield from _REACTIONS.get(moment.kind, _plain)(analysis, moment)


def verdicts(analysis: FrameAnalysis) -> Iterator[tuple[str, Fight]]:
    """The battles worth telling that just ended, each as won, lost or even."""
    for fight in filter(is_battle, analysis.fights_ended):
        lost, killed = fight.value_lost, fight.value_killed
        if lost + killed >= _SMALLEST_BATTLE and "base_trade" not in fight.noted:
            even = max(lost, killed) < _CLEAR_WIN * min(lost, killed)
            yield "even" if even else "won" if killed > lost else "lost", fight


def _words(moment: Moment) -> dict[str, object]:
    name = moment.subject
    several = label(name, 2) if name else "unseen attackers"
    return {"text": moment.text, "one": some(name, 1) if name else "", "several": several}


def _plain(_: FrameAnalysis, moment: Moment) -> Iterator[Point]:
    if moment.kind in PLAYBOOK.remarks:
        yield Point(moment.kind, _words(moment))


def _first_contact(analysis: FrameAnalysis, moment: Moment) -> Iterator[Point]:
    if moment.subject not in PLAYBOOK.enemy_tech:  # which has a remark of its own
        yield from _plain(analysis, moment)


def _base_trade(*_: object) -> Iterator[Point]:
    yield Point("base_trade", thread=("base_trade", "called"))


def _battle_started(analysis: FrameAnalysis, _: Moment) -> Iterator[Point]:
    if (fight := analysis.intel.fight) and "base_trade" not in fight.noted:
        at_home = fight.at_home or "base_under_attack" in fight.noted
        yield Point("battle_at_home" if at_home else "battle_away")


def _battle_ended(analysis: FrameAnalysis, _: Moment) -> Iterator[Point]:
    for verdict, fight in verdicts(analysis):
        words = {"lost": f"{fight.value_lost:,}", "killed": f"{fight.value_killed:,}"}
        words |= {"ours": _bulk(fight.lost), "theirs": _bulk(fight.killed)}
        yield Point(f"battle_{verdict}", words, ("battle", str(fight.start)))


def _bulk(casualties: Mapping[str, int]) -> str:
    """The type that makes up most of their value, if one does."""
    for name in dearest(casualties)[:1]:
        if 2 * value_of({name: casualties[name]}) > value_of(casualties):
            return f", mostly in {label(name, 2)}"
    return ""


def _workers_lost(analysis: FrameAnalysis, _: Moment) -> Iterator[Point]:
    worker = Position(analysis.game.setup.player.race, analysis.frame).worker.name
    most = max(fight.workers_lost for fight in analysis.fights_ended)
    yield Point("workers_lost", {"fallen": counted(worker, most)})


def _workers_killed(analysis: FrameAnalysis, moment: Moment) -> Iterator[Point]:
    name = moment.subject or ""
    count = max(fight.killed.get(name, 0) for fight in analysis.fights_ended)
    yield Point("workers_killed", {"fallen": counted(name, count)})


def _building_lost(_: FrameAnalysis, moment: Moment) -> Iterator[Point]:
    if TYPES[moment.subject or ""].role == "base":
        yield Point("base_lost", _words(moment))


def _supply_block(analysis: FrameAnalysis, moment: Moment) -> Iterator[Point]:
    if analysis.frame.supply_used >= OPENING_SUPPLY and not analysis.intel.fight:
        yield from _plain(analysis, moment)


def _floating(analysis: FrameAnalysis, moment: Moment) -> Iterator[Point]:
    if analysis.frame.minerals >= _LARGE_BANK:
        yield from _plain(analysis, moment)


_REACTIONS: Mapping[str, Callable[[FrameAnalysis, Moment], Iterator[Point]]] = {
    "first_contact": _first_contact,
    "base_trade": _base_trade,
    "battle_started": _battle_started,
    "battle_ended": _battle_ended,
    "workers_lost": _workers_lost,
    "workers_killed": _workers_killed,
    "building_lost": _building_lost,
    "supply_block": _supply_block,
    "resources_floating": _floating,
}
"""Any other kind is told by its entry in `commentary.toml`, if it has one."""
