"""Looks behind the fog, once a game has been reviewed."""

from collections import Counter
from collections.abc import Sequence

from quarkmind.model.game.catalog import TYPES, army_of
from quarkmind.model.game.frame import Player
from quarkmind.model.game.moments import Fight
from quarkmind.model.game.review import Hindsight, Opening, Review
from quarkmind.streams.sources.sc2.replay.file import Recording
from quarkmind.streams.sources.sc2.replay.frames import frames, setup_for

_OPENING_STEPS = 12


def look_back(recording: Recording, review: Review) -> Hindsight:
    """The enemy's opening, and each side's whole army as the deciding fight began."""
    setup, fight = review.setup, deciding_fight(review)

    def army(side: Sequence[Player]) -> Counter[str]:
        return sum((_army_at(recording, p, fight.start) for p in side if fight), Counter())

    return Hindsight(
        openings=tuple(_opening(recording, player) for player in setup.opponents),
        fight=fight,
        own_army=army((setup.player, *setup.allies)),
        enemy_army=army(setup.opponents),
    )


def deciding_fight(review: Review) -> Fight | None:
    """The one that cost the loser most, beyond half of what it cost the winner."""

    def weight(fight: Fight) -> float:
        if review.result == "win":
            return fight.value_killed - fight.value_lost / 2
        return fight.value_lost - fight.value_killed / 2

    return max(review.scorecard.fights, key=weight, default=None)


def _army_at(recording: Recording, player: Player, loop: int) -> Counter[str]:
    units: dict[str, int] = {}
    for frame in frames(recording, setup_for(recording, player)):
        if frame.loop >= loop:
            break
        units = frame.units
    return Counter(army_of(units))


def _opening(recording: Recording, player: Player) -> Opening:
    steps: list[tuple[int, str]] = []
    before: Counter[str] = Counter()
    for frame in frames(recording, setup_for(recording, player)):
        new, before = Counter(frame.started) - before, Counter(frame.started)
        steps += [(frame.loop, name) for name in new.elements() if frame.loop and _telling(name)]
        if len(steps) >= _OPENING_STEPS:
            break
    return Opening(player=player, steps=tuple(steps[:_OPENING_STEPS]))


def _telling(name: str) -> bool:
    return name in TYPES and TYPES[name].is_building and TYPES[name].role != "supply"
