"""Looks behind the fog at where a game turned, once it has been reviewed."""

from collections import Counter
from collections.abc import Sequence

from quarkmind.model.game.catalog import TYPES, army_of
from quarkmind.model.game.frame import Player
from quarkmind.model.game.hindsight import Point
from quarkmind.model.game.moments import Centre, Fight
from quarkmind.model.game.review import Review
from quarkmind.model.game.snapshot import Camp, Snapshot
from quarkmind.streams.sources.sc2.replay.file import Recording
from quarkmind.streams.sources.sc2.replay.ledger import Ledger
from quarkmind.streams.sources.sc2.replay.sides import side
from quarkmind.streams.sources.sc2.replay.tracker import Appeared


def look_back(recording: Recording, review: Review) -> Snapshot | None:
    """Both sides as the blamed fight began or a slide ended, or else at the most lopsided fight."""
    setup, cause, blamed = review.setup, review.cause, review.blamed
    centre: Centre | None
    if blamed:
        loop, end, centre = blamed.loop, blamed.end, blamed.centre
    elif cause:
        loop, end, centre = cause.end, cause.end, None
    elif fight := _deciding_fight(review):
        loop, end, centre = fight.start, fight.end, fight.centre
    else:
        return None

    def camp(players: Sequence[Player]) -> Camp:
        army: Counter[str] = Counter()
        bases, defences = list[Point](), list[Point]()
        earlier, then = list[Point](), list[Point]()
        for player in players:
            ledger = Ledger(recording, player)
            whole = side(recording, player, ledger)
            army.update(army_of(whole.units_before(loop)))
            for site in whole.sites_before(loop):
                (bases if TYPES[site.type].role == "base" else defences).append(site.place)
            for at, update in ledger.updates.items():
                places = (loss.place for loss in update.losses if loss.place and at <= end)
                (earlier if at < loop else then).extend(places)
        return Camp(army=army, bases=bases, defences=defences, died_earlier=earlier, died=then)

    given = (event for event in recording.events if type(event) is Appeared and not event.loop)
    return Snapshot(
        loop=loop,
        end=end,
        centre=centre,
        minerals=tuple(event.place for event in given if "MineralField" in event.type),
        own=camp((setup.player, *setup.allies)),
        enemy=camp(setup.opponents),
    )


def _deciding_fight(review: Review) -> Fight | None:
    """The one that cost the loser most, beyond half of what it cost the winner."""

    def weight(fight: Fight) -> float:
        if review.result == "win":
            return fight.value_killed - fight.value_lost / 2
        return fight.value_lost - fight.value_killed / 2

    return max(review.scorecard.fights, key=weight, default=None)
