"""Looks behind the fog at the armies, once a game has been reviewed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from quarkmind.model.game.catalog import army_of
from quarkmind.model.game.findings import odds_around_turn
from quarkmind.model.game.frame import Player
from quarkmind.model.game.moments import Fight
from quarkmind.model.game.review import Armies, Review
from quarkmind.streams.sources.sc2.replay.file import Recording
from quarkmind.streams.sources.sc2.replay.ledger import Ledger


def look_back(recording: Recording, review: Review) -> Armies | None:
    """Each side's whole army just before the game turned, which is when the cause weighs them,
    or else as its most lopsided fight began."""
    setup, cause, fight = review.setup, review.cause, _deciding_fight(review)
    loop = cause.loop if cause else fight.start if fight else None
    if around := odds_around_turn(review):
        loop = around[0].loop
    if loop is None:
        return None

    def army(side: Sequence[Player]) -> Counter[str]:
        return sum((_army_at(recording, player, loop) for player in side), Counter())

    return Armies(loop=loop, own=army((setup.player, *setup.allies)), enemy=army(setup.opponents))


def _deciding_fight(review: Review) -> Fight | None:
    """The one that cost the loser most, beyond half of what it cost the winner."""

    def weight(fight: Fight) -> float:
        if review.result == "win":
            return fight.value_killed - fight.value_lost / 2
        return fight.value_lost - fight.value_killed / 2

    return max(review.scorecard.fights, key=weight, default=None)


def _army_at(recording: Recording, player: Player, loop: int) -> Counter[str]:
    units: Counter[str] = Counter()
    so_far = replace(recording, events=[e for e in recording.events if e.loop < loop], commands={})
    for when, update in Ledger(so_far, player).updates.items():
        for group, name, change in update.changes if when < loop else ():
            units[name] += change * (group == "units")
    return Counter(army_of(+units))
