"""Why a game was lost or won, in two sentences: what turned it, and what led up to that."""

from collections.abc import Sequence

from quarkmind.model.game.clock import game_time, loops
from quarkmind.model.game.review import Cause, Odds
from quarkmind.operators.game.review.cause.battle import explain_blow, raid_on
from quarkmind.operators.game.review.cause.decline import explain_slide
from quarkmind.operators.game.review.cause.player_side import PlayerSide, rough
from quarkmind.operators.game.review.cause.turn import find_collapse, find_turn

_AT_ONCE = loops(30)
_PLANNED = ("all_in", "tech", "failed_attack")
_STILL_EVEN = 0.4  # odds at the end, with which a game was left and not yet lost


def find_cause(loser: PlayerSide, winner: PlayerSide, odds: Sequence[Odds]) -> Cause:
    """`odds` are the loser's."""
    turn = find_turn(loser.side, winner.side, odds) if odds[-1].win < _STILL_EVEN else None
    if turn is None:
        return _against_the_odds(loser, winner, odds)
    # An attack that was coming all along explains a slide before it, and not the other way.
    if (blow := turn.sequel) and (
        blow.start - turn.start <= _AT_ONCE or explain_blow(loser, winner, blow).kind in _PLANNED
    ):
        turn = blow
    if turn.is_blow:
        kind, what, why = explain_blow(loser, winner, turn)
        what = f"the game turned at {game_time(turn.start)}, when {what}"
    else:
        kind, what, why = explain_slide(loser, winner, turn)
        what = f"{loser.they} fell behind from {game_time(turn.start)}: {what}"
    return Cause(kind=kind, loop=turn.start, end=turn.end, text=_sentences(what, why))


def _against_the_odds(loser: PlayerSide, winner: PlayerSide, odds: Sequence[Odds]) -> Cause:
    loop = odds[-1].loop
    own, other = loser.side.at(loop), winner.side.at(loop)
    standing = (
        f"{loser.workers(own.workers)} to {winner.their} {other.workers}, "
        f"and an army worth {rough(own.army)} to {winner.their} {rough(other.army)}"
    )
    if turn := find_collapse(loser.side, winner.side, odds):
        raid = raid_on(loser, winner, loser.side.lost_in(turn.start, turn.end))
        what = f"the game turned at {game_time(turn.start)}, when {raid}"
        why = f"the economy never came back: {loser.they} ended with {standing}"
        if other.workers <= max(sample.workers for sample in winner.side.samples) / 4:
            why = (
                "it became a base trade, which goes to the last building standing "
                f"and not to the larger army, and {loser.they} lost that race"
            )
        return Cause(kind="raid", loop=turn.start, end=turn.end, text=_sentences(what, why))
    what = f"{loser.they} left at {game_time(loop)}, while the numbers still gave a fair chance"
    proxy = winner.proxy(loop)
    text = _sentences(what, proxy or f"{loser.they} had {standing}")
    return Cause(kind="all_in" if proxy else "left", loop=loop, end=loop, text=text)


def _sentences(*clauses: str) -> str:
    return " ".join(f"{words[0].upper()}{words[1:]}." for words in clauses)
