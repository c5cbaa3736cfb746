"""Reviews a game that has ended, against the opponent and the player's earlier games."""

from collections.abc import Iterator

from quarkmind.model.game.catalog import TYPES, UPGRADES, fold
from quarkmind.model.game.clock import LOOPS_PER_MINUTE
from quarkmind.model.game.hindsight import Hindsight
from quarkmind.model.game.review import PastBuild, PastGame, Place, Review, Scorecard
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.game.analysis import Ended
from quarkmind.operators.game.lifecycle import GAMES_KEPT, Games
from quarkmind.operators.game.review.cause.cause import find_cause
from quarkmind.operators.game.review.costs import dearest
from quarkmind.operators.game.review.fight_measures import fight_measures, was_tested
from quarkmind.operators.game.review.fights import review_fights
from quarkmind.operators.game.review.leagues import standing
from quarkmind.operators.game.review.measures import SHORTEST_MEASURED, final_measures
from quarkmind.operators.game.review.odds import odds_of
from quarkmind.operators.game.review.openings import name_opening
from quarkmind.operators.game.review.opponent import opponent_measures
from quarkmind.operators.game.review.own_side import cause_from_own_side
from quarkmind.operators.game.review.player_side import PlayerSide
from quarkmind.operators.game.review.reference import hold_to
from quarkmind.operators.game.review.tables import BuildSoFar, ReviewTables
from quarkmind.operators.stage import Operator, on, stage

TREND = 20
BUILDS_KEPT = 10
"""For each matchup."""

_LEFT_OUT = "it is practice, and stays out of your record, trends and open drills."
_BUILD_JUDGED_BY = 6 * LOOPS_PER_MINUTE


@stage(emits=Review)
def review_game(reviews: ReviewTables, played: Games) -> Operator:
    """Say why the game went as it did, and enter it in the history.

    Keyed by player. Keeps the measures of the latest 200 games, and ten builds for each matchup.
    """
    scorecards, builds_so_far = reviews.scorecards, reviews.builds_so_far
    history, builds = played.history, reviews.builds

    def review(ended: Ended) -> Iterator[Record]:
        game, card = ended.game, scorecards.get(ended.game.id)
        if card is None or ended.abandoned:
            return
        found = _findings(ended, card, builds_so_far.get(game.id))
        entry = _entry(found, game.began)
        if not game.repeat:
            history[game.id] = entry
        games = sorted(history.values(), key=lambda past: (past.began, past.game))
        others = [past for past in games if past.game != (game.recorded_as or game.id)]
        before = [past for past in others if past.began < game.began]
        after = others[len(before) :]
        for forgotten in games[:-GAMES_KEPT]:
            del history[forgotten.game]
        following = tuple(filter(entry.is_like, after))[: TREND // 2]
        trend = (*filter(entry.is_like, before), entry)[-TREND:]
        yield found.but(
            trend=trend,
            standing=None if entry.is_team_game else standing(game.setup.player, trend),
            place=Place(earlier=len(before), later=len(after), following=following),
            best=_swap_builds(builds, found, entry),
        )

    return on(Ended, review)


def _findings(ended: Ended, card: Scorecard, so_far: BuildSoFar | None) -> Review:
    game, hindsight, player = ended.game, ended.hindsight, ended.game.setup.player
    own = hindsight.own if hindsight else None
    build = own.build if own else so_far.build if so_far else ()
    notes = list(hindsight.notes if hindsight else ())
    if card.loop < SHORTEST_MEASURED:
        notes.append("The game was too short to measure, so it says little about your play.")
    if game.setup.is_team_game:
        notes.append("A team game gets no cause, odds, league comparison or drills of its own.")
    if game.setup.resumed:
        notes.append(f"This game was resumed from a replay, so {_LEFT_OUT}")
    elif game.setup.off_record and not game.setup.practice:
        notes.append(f"This game was against the computer, so {_LEFT_OUT}")
    reference = hindsight.reference if hindsight else None
    review = Review(
        at=ended.at,
        game=game.id,
        loop=game.loop,
        setup=game.setup,
        coach=game.coach,
        result=ended.result,
        repeat=game.repeat,
        recorded_as=game.recorded_as,
        scorecard=card,
        costs=(),
        trend=(),
        build=build,
        opening=name_opening(build, player.race),
        against=hold_to(own, reference) if own and reference else None,
        notes=tuple(notes),
    )
    if hindsight and game.setup.one_on_one:
        review = _against_the_opponent(review, hindsight)
    if not review.cause and game.setup.one_on_one and ended.result in ("win", "loss"):
        review = review.but(cause=cause_from_own_side(card, player.race, ended.result == "win"))
    card = card.but(measures=final_measures(card, player.race, own, fight_measures(review)))
    return review.but(scorecard=card, costs=dearest(card, until=review.lost_by or game.loop))


def _against_the_opponent(review: Review, hindsight: Hindsight) -> Review:
    if hindsight.enemy is None:
        return review
    reader = PlayerSide(hindsight.own, review.setup.player.race, is_reader=True)
    other = PlayerSide(hindsight.enemy, review.setup.opponents[0].race, is_reader=False)
    odds, cause = odds_of(reader.side, other.side, reader.race, other.race), None
    mapped = reader.side.start and other.side.start
    fights = review_fights(review.scorecard.fights, reader, other) if mapped else ()
    if odds and mapped and review.result == "loss":
        cause = find_cause(reader, other, odds, fights)
    elif odds and mapped and review.result == "win":
        theirs = [point.but(win=round(1 - point.win, 4)) for point in odds]
        cause = find_cause(other, reader, theirs, [fight.flipped() for fight in fights])
    return review.but(
        fights=fights,
        odds=odds,
        cause=cause,
        opponent_build=other.side.build,
        opponent_opening=name_opening(other.side.build, other.race),
        opponent_measures=opponent_measures(other) if mapped else {},
    )


def _entry(review: Review, began: int) -> PastGame:
    setup = review.setup
    return PastGame(
        game=review.game,
        began=began,
        loops=review.loop,
        race=setup.player.race,
        matchup=setup.matchup,
        starting_workers=review.scorecard.starting_workers,
        result=review.result,
        coach=review.coach,
        measures=review.scorecard.measures,
        heard=setup.heard,
        map=setup.map,
        opponents=setup.opponents,
        allies=setup.allies,
        opening=review.opening,
        opponent_opening=review.opponent_opening,
        cause=review.cause,
        mmr=setup.player.mmr,
        opponent_measures=review.opponent_measures,
        untested=tuple(m for m in review.scorecard.measures if not was_tested(m, review)),
        resumed=setup.resumed,
    )


def _swap_builds(builds: Table[PastBuild], review: Review, entry: PastGame) -> PastBuild | None:
    """Keep this game's build, and give the best of the matchup's earlier ones."""
    if entry.off_record or not (review.setup.one_on_one and review.build):
        return None
    prefix = f"{entry.matchup}/"
    if not review.repeat:
        builds[prefix + entry.game] = PastBuild(
            game=entry.game,
            began=entry.began,
            result=entry.result,
            starting_workers=entry.starting_workers,
            opening=entry.opening,
            spent=sum(_price(step.name) for step in review.build if step.loop <= _BUILD_JUDGED_BY),
            build=tuple(step for step in review.build if not step.is_worker),
        )
    kept = sorted(
        (builds[name] for name in builds if name.startswith(prefix)), key=lambda past: past.began
    )
    for forgotten in kept[:-BUILDS_KEPT]:
        del builds[prefix + forgotten.game]
    earlier = (
        past for past in kept if past.began < entry.began and past.game != review.recorded_as
    )
    return max(
        (past for past in earlier if past.starting_workers == entry.starting_workers),
        key=lambda past: (past.result == "win", past.spent),
        default=None,
    )


def _price(name: str) -> int:
    item = TYPES.get(fold(name)) or UPGRADES.get(name)
    if item is None:
        return 0
    return item.value - (TYPES[item.morph_of].value if item.morph_of else 0)
