"""Holds every figure and unit in a game's lines to its frames.

It reads the finished text and works from the frames alone, so it shares no state with the pipeline.
A figure that it cannot account for is a fault.
"""

import re
from collections import Counter
from itertools import repeat
from math import ceil, dist
from statistics import fmean

from quarkmind.model.game.catalog import TYPES, UPGRADES, army_of, count_role, fold, value_of
from quarkmind.model.game.clock import game_time, loops
from quarkmind.operators.game.claims import types_in
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.game.position import Position

TOPICS = ("sc2.moments", "sc2.advice", "sc2.advisories", "sc2.commentary")

_WORDS = ["none", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_N = rf"(\d+(?:,\d{{3}})*|(?:{'|'.join(_WORDS[2:])})\b)"
_CALLED = {called: item.name for item in TYPES.values() for called in (item.label, item.plural)}
_TYPE = rf"({'|'.join(sorted(_CALLED, key=len, reverse=True))})\b"
_GENERAL = [step.why for race in PLAYBOOK.races.values() for step in race.tech]
_GENERAL += [upgrade.label for upgrade in UPGRADES.values()]
_GENERAL += ["fewer Queens than bases"]
_HINDSIGHT = re.compile(r"fog|replay shows")
_LATELY = loops(40)  # a fight or a raid is told within this of its last casualty


def disagreements(values):
    """`values` gives a topic's records, for one game."""
    frames, (review,) = values("sc2.frames"), values("sc2.reviews")
    fights = fights_in(frames)
    return [
        f"{game_time(line.loop)} {fault}: {line.text}"
        for topic in TOPICS
        for line in values(topic)
        for fault in Facts(frames, fights, review, line).faults(line.text)
    ]


def _number(figure):
    return _WORDS.index(figure) if figure in _WORDS else int(figure.replace(",", ""))


def fights_in(frames):
    """Lists of (loop, whether the player's own, casualty), cut as the manual says."""
    fights = []
    for frame in (frame for frame in frames if frame.playing):
        for own, one in (*zip(repeat(False), frame.kills), *zip(repeat(True), frame.losses)):
            going = [fight for fight in fights if _goes_on(fight, frame.loop)]
            fight = min(going, key=lambda fight: _away(fight, one), default=None)
            if fight is None or _away(fight, one) > 25:
                fights.append(fight := [])
            fight.append((frame.loop, own, one))
    return fights


def _goes_on(fight, loop):
    first, last = fight[0][0], fight[-1][0]
    return loop - last <= loops(10 if last - first < loops(60) else 3)


def _away(fight, casualty):
    values = [value_of({one.type: 1}) or 1 for *_, one in fight]
    if casualty.place is None:
        at_home = fmean([one.at_home for *_, one in fight], values) > 0.5
        return 0 if at_home == casualty.at_home else 99
    places = zip(*(one.place for *_, one in fight), strict=True)
    return dist([fmean(axis, values) for axis in places], casualty.place)


class Facts:
    """What the frames say as of one line."""

    def __init__(self, frames, fights, review, line):
        self.line, self.review, self.race = line, review, review.setup.player.race
        self.past = [frame for frame in frames if frame.loop <= line.loop]
        self.frame = self.past[-1]
        so_far = ([entry for entry in fight if entry[0] <= line.loop] for fight in fights)
        self.fights = list(filter(None, so_far))
        self.hindsight = frames[-1].hindsight
        self.check = getattr(line, "check", None)

    def faults(self, text):
        for general in _GENERAL:
            text = text.replace(general, "")
        for sentence in re.split(r"(?<=[.!?]) ", text):
            if getattr(self.line, "hindsight", False) and _HINDSIGHT.search(sentence):
                yield from (f"no {name} yet" for name in types_in(sentence) - self._built())
            else:
                yield from (f"no {name}" for name in types_in(sentence) - self._types())
                yield from self._figures(sentence)
        if getattr(self.line, "lean", None) == "press" and not army_of(self.frame.units):
            yield "no army to press with"

    def _figures(self, sentence):
        frame = self.frame
        supply = ceil(frame.supply_used), min(frame.supply_cap, 200)
        claims = {
            r"(\d+:\d\d)": self._is_time,
            r"([\d.]+)/([\d.]+)": lambda *shown: tuple(map(float, shown)) == supply,
            r"(\d+)%": self._is_odds,
            rf"{_N} (?:idle )?minerals": lambda n: _number(n) == frame.minerals,
            rf"{_N} gas": lambda n: _number(n) == frame.gas,
            rf"{_N} larvae": lambda n: _number(n) == frame.larvae,
            rf"{_N} bases": lambda n: _number(n) == count_role(frame.buildings, "base"),
            rf"{_N} in value": lambda n: _number(n) == value_of(army_of(frame.units)),
            rf"{_N} so far": lambda n: any(
                _number(n) == count_role(lost, "worker") for lost in self._tolls(True)
            ),
            rf"{_N} production": lambda n: (
                _number(n) == count_role(self._most_seen(), "production")
            ),
            rf"[Rr]oom for {_N} more": lambda n: _number(n) == self._room(),
            rf"{_N} (?:more )?{_TYPE}": lambda n, called: self._is_count(sentence, n, called),
            rf"and {_N} more\b": self._is_remainder,
        }
        rest = (
            sentence[0].lower() + sentence[1:]
            if sentence.split()[0].lower() in _WORDS
            else sentence
        )
        for pattern, holds in claims.items():
            yield from (f"not {m[0]}" for m in re.finditer(pattern, rest) if not holds(*m.groups()))
            rest = re.sub(pattern, "", rest)
        figures = [_number(figure) for figure in re.findall(rf"\b{_N}", rest)]
        if "in resources" in rest:
            if tuple(self._lost_and_killed(rest, figures)) not in self._trades():
                yield f"no fight went {figures}"
        elif "battles" in rest:
            if figures and not sum(figures[1:]) <= figures[0] <= len(self.fights):
                yield f"not {figures} battles"
        else:
            yield from (f"not {n}" for n in figures if n not in (frame.minerals, frame.workers))

    def _is_time(self, time):
        known = (
            self.frame.loop,
            self.frame.last_scouted or 0,
            *(fight[0][0] for fight in self.fights),
        )
        return time in map(game_time, known)

    def _is_odds(self, percent):
        past = (point for point in self.review.odds if point.loop <= self.frame.loop)
        return int(percent) in (round(100 * point.win) for point in past)

    def _is_count(self, sentence, figure, called):
        count, name, frame = _number(figure), _CALLED[called], self.frame
        if self.check and (name, count) == (self.check.subject, self.check.count):
            return True
        if re.search(r"\bkill(ed)?\b|pick off", sentence):
            return any(killed[name] == count for killed in self._tolls(False))
        if re.search(r"cost you|lost|fell|are gone", sentence):
            if any(lost[name] == count for lost in self._tolls(True)):
                return True
            if ", and you have" not in sentence:
                return False
        if re.search(rf"against.*\b{figure} {called}", sentence):
            return count == frame.sighted.get(name)
        if re.search(rf"at least.*\b{figure} {called}", sentence):
            return count <= self._most_seen()[name]
        return count == (frame.workers if TYPES[name].role == "worker" else frame.units.get(name))

    def _is_remainder(self, figure):
        armies = (army_of(counts) for counts in (self.frame.units, self.frame.sighted))
        return _number(figure) < max(sum(a.values()) for a in (*armies, self._most_seen()))

    def _room(self):
        return Position(self.race, self.frame).workers_wanted

    def _tolls(self, own):
        """One side's casualties in each fight that is going on or ended lately."""
        lately = (fight for fight in self.fights if self.frame.loop - fight[-1][0] <= _LATELY)
        return [Counter(one.type for _, its, one in fight if its == own) for fight in lately]

    def _trades(self):
        return set(zip(*(map(value_of, self._tolls(own)) for own in (True, False)), strict=True))

    @staticmethod
    def _lost_and_killed(sentence, figures):
        kills_first = re.search(r"killing \d|in resources killed", sentence)
        return reversed(figures) if kills_first else figures

    def _most_seen(self):
        most = Counter()
        for frame in self.past:
            most |= Counter(frame.sighted)
        return most

    def _types(self):
        """What the player has or had, has met, or is told to make."""
        frame = self.frame
        met = {name for past in self.past for name in past.enemies}
        lost = {one.type for past in self.past for one in past.losses}
        told = {self.check.subject} if self.check else set()
        return {*frame.units, *frame.buildings, *frame.pending} | met | lost | told

    def _built(self):
        """With what an opening is named after, once the building for it is started."""
        steps = (*self.hindsight.own.build, *self.hindsight.enemy.build)
        started = {fold(step.name) for step in steps if step.loop <= self.frame.loop}
        unlocked = {item.name for item in TYPES.values() if started & {*item.needs}}
        return started | unlocked
