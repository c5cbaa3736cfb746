"""Reviews a game that has ended, against the player's earlier ones."""

from collections.abc import Iterator

from quarkmind.model.game.review import PastGame, Review, Scorecard
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.game.lifecycle import Ended
from quarkmind.operators.game.review.costs import dearest
from quarkmind.operators.stage import Operator, on, stage

GAMES_KEPT = 200
TREND = 20


@stage(emits=Review)
def review_game(scorecards: Table[Scorecard], history: Table[PastGame]) -> Operator:
    """Rank what the game cost, and enter it in the history.

    Keyed by player. Keeps the measures of the latest 200 games.
    """

    def review(ended: Ended) -> Iterator[Record]:
        game, card = ended.game, scorecards.get(ended.game.id)
        if card is None or ended.abandoned:
            return
        entry = _entry(ended, card)
        if not game.repeat:
            history[game.id] = entry
        games = sorted(history.values(), key=lambda past: (past.began, past.game))
        earlier = [past for past in games if past.began < game.began and past.is_like(entry)]
        for forgotten in games[:-GAMES_KEPT]:
            del history[forgotten.game]
        yield Review(
            at=ended.at,
            game=game.id,
            loop=game.loop,
            setup=game.setup,
            coach=game.coach,
            result=ended.result,
            repeat=game.repeat,
            scorecard=card,
            costs=dearest(card),
            trend=(*earlier, entry)[-TREND:],
        )

    return on(Ended, review)


def _entry(ended: Ended, card: Scorecard) -> PastGame:
    game = ended.game
    return PastGame(
        game=game.id,
        began=game.began,
        loops=game.loop,
        race=game.setup.player.race,
        matchup=game.setup.matchup,
        starting_workers=card.starting_workers,
        result=ended.result,
        coach=game.coach,
        measures=card.measures,
        heard=game.setup.heard,
    )
