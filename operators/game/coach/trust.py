"""Picks each game's coach, and keeps the coaches' records, net of what happens by chance."""

from collections.abc import Iterator
from math import sqrt
from typing import cast

from reactivex import compose

from quarkmind.model.game.advice import Outcome
from quarkmind.model.game.clock import milliseconds
from quarkmind.model.game.frame import CoachName
from quarkmind.model.game.review import Briefing, Drill
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.game.analysis import Began, Game, runs
from quarkmind.operators.game.asking import Answer
from quarkmind.operators.game.coach.tables import Chance, CoachTables
from quarkmind.operators.game.lifecycle import Games
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.game.selection import COACHING, Selection, TrustTables, credit, select
from quarkmind.operators.stage import Operator, before, on, stage

LATEST = "latest"
_PRIOR_WEIGHT = 2  # the playbook's rate counts for this many outcomes
_MEMORY = 100  # outcomes; the rate follows a player who improves
_DOUBT = 2  # standard errors
_HIGHEST = 0.95


@stage(emits=(Briefing, Began))
def choose_coach(played: Games, coaching: CoachTables, trusted: TrustTables) -> Operator:
    """Give each game one coach, seeded by the game's id.

    Keyed by player. Keeps the briefing of the game played last, which says why.
    """
    games, briefings = played.games, coaching.briefings
    trust, history = trusted.trust, played.history

    def brief(began: Began) -> Iterator[Record]:
        game = began.game
        selection = choose(game)
        coach = cast(CoachName, selection.agent)
        games[game.id] = game.but(coach=coach)
        briefing = Briefing(
            at=game.began + milliseconds(game.loop),
            game=game.id,
            loop=game.loop,
            setup=game.setup,
            coach=coach,
            reason=selection.reason,
        )
        latest = briefings.get(LATEST, briefing)
        if not game.repeat and runs("coaching", game.setup) and briefing.at >= latest.at:
            briefings[LATEST] = briefing
        yield briefing
        yield began

    def choose(game: Game) -> Selection:
        if game.setup.coach:
            return Selection(agent=game.setup.coach, reason="you asked for it")
        if earlier := history.get(game.recorded_as or game.id):
            return Selection(agent=earlier.coach, reason="it coached this game before")
        return select(COACHING, list(PLAYBOOK.coaches), trust, game.id, game.began)

    return on(Began, brief)


@stage()
def update_trust(trusted: TrustTables, played: Games) -> Operator:
    """Credit a coach only for what the player could hear: live advice, and drills.

    Keyed by player, on event time. Keeps a row for each coach. A game's result never counts.
    Every speaker, coach or not, is also rated on whether its answers come in time.
    """
    trust, games = trusted.trust, played.games

    def observe(coach: str, success: bool, chance: float, at: int) -> None:
        credit(trust, COACHING.row(coach), COACHING.merit, success, at, chance=chance)

    def counts(game: Game) -> bool:
        return game.setup.heard and not game.repeat

    def on_outcome(outcome: Outcome) -> None:
        if counts(games[outcome.game]) and outcome.outcome in ("endorsed", "challenged"):
            followed = outcome.outcome == "endorsed"
            observe(outcome.coach, followed, outcome.chance, outcome.at)

    def on_answer(answer: Answer) -> None:
        game = games[answer.question.game]
        if counts(game) and answer.on_time is not None:
            at = game.began + milliseconds(game.loop)
            credit(trust, answer.question.speaker, "response-latency", answer.on_time, at)

    def on_drill(drill: Drill) -> None:
        if drill.status in ("met", "missed") and not drill.off_record:
            observe(drill.coach, drill.status == "met", drill.chance, drill.at)

    return compose(before(Outcome, on_outcome), before(Answer, on_answer), before(Drill, on_drill))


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
        game = games[outcome.game]
        if outcome.heard or game.repeat or (game.setup.off_record and not game.setup.practice):
            return
        if outcome.outcome in ("endorsed", "challenged"):
            seen = chances.get(outcome.play) or Chance()
            kept = 1 - 1 / _MEMORY
            chances[outcome.play] = Chance(
                met=seen.met * kept + (outcome.outcome == "endorsed"),
                checked=seen.checked * kept + 1,
            )

    return before(Outcome, count)
