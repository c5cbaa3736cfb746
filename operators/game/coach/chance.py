"""How often advice is followed by a player who never heard it."""

from math import sqrt

from quarkmind.model.game.advice import Outcome
from quarkmind.model.table import Table
from quarkmind.operators.game.coach.tables import Chance, CoachTables
from quarkmind.operators.game.lifecycle import Games
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.stage import Operator, before, stage

_PRIOR_WEIGHT = 2  # the playbook's rate counts for this many outcomes
_MEMORY = 100  # outcomes; the rate follows a player who improves
_DOUBT = 2  # standard errors
_HIGHEST = 0.95


def chance_of(chances: Table[Chance], play: str) -> float:
    """Chance gets the benefit of the doubt.

    With easy advice, a rate that is a little too low would pass for a great deal of influence.
    """
    prior, seen = PLAYBOOK.plays[play].chance, chances.get(play)
    if seen is None:
        return prior
    weight = seen.checked + _PRIOR_WEIGHT
    rate = (seen.met + _PRIOR_WEIGHT * prior) / weight
    # Trust sums over all plays, whose errors mostly cancel: the pooled error is what counts.
    pooled = _PRIOR_WEIGHT + sum(row.checked for row in chances.values())
    doubt = _DOUBT * sqrt(rate * (1 - rate) / pooled)
    return round(min(rate + doubt, max(rate, _HIGHEST)), 4)


@stage()
def learn_chances(coaching: CoachTables, played: Games) -> Operator:
    """Count the outcomes of replay reviews, where the player did whatever they did unasked.

    Keyed by player. Keeps a row for each play.
    """
    chances, games = coaching.chances, played.games

    def count(outcome: Outcome) -> None:
        if outcome.heard or games[outcome.game].repeat:
            return
        if outcome.outcome in ("endorsed", "challenged"):
            seen = chances.get(outcome.play) or Chance()
            kept = 1 - 1 / _MEMORY
            chances[outcome.play] = Chance(
                met=seen.met * kept + (outcome.outcome == "endorsed"),
                checked=seen.checked * kept + 1,
            )

    return before(Outcome, count)
