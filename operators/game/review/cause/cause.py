"""Why a game was lost or won, in a few sentences: what turned it, and what led up to that."""

from collections.abc import Sequence

from quarkmind.model.game.clock import game_time
from quarkmind.model.game.fights import ReviewedFight
from quarkmind.model.game.review import Cause, Odds
from quarkmind.operators.game.review.cause.decline import deficits, explain_slide
from quarkmind.operators.game.review.cause.finding import Finding
from quarkmind.operators.game.review.cause.roots import explain_fight
from quarkmind.operators.game.review.cause.scene import Scene
from quarkmind.operators.game.review.cause.turn import (
    Turn,
    find_collapse,
    find_last_blow,
    find_turn,
    is_ruined,
    is_slight,
)
from quarkmind.operators.game.review.measures import SHORTEST_MEASURED
from quarkmind.operators.game.review.player_side import PlayerSide

_PLANNED = ("all_in", "failed_attack")
_SLOW = ("economy", "unspent", "unclear")
_LEFT = {
    True: (
        "while the numbers still gave a fair chance",
        "Play on: by the numbers, nothing was decided yet.",
    ),
    False: ("before the game showed why", "Play on: a slow start can still be made up."),
}


def find_cause(
    loser: PlayerSide, winner: PlayerSide, odds: Sequence[Odds], fights: Sequence[ReviewedFight]
) -> Cause:
    """`odds` and `fights` are the loser's."""
    collapse = find_collapse(loser.side, fights)
    base_trade = collapse if is_ruined(winner.side) else None
    turn = base_trade or find_turn(loser.side, winner.side, odds, fights) or collapse
    if turn is None:
        return _left(loser, winner, odds[-1].loop, fair_chance=True)
    turn, what, found = _explained(loser, winner, turn, fights)
    too_soon = odds[-1].loop < SHORTEST_MEASURED and found.kind in _SLOW
    if too_soon or (found.kind not in _PLANNED and is_slight(turn, loser.side, winner.side)):
        return _left(loser, winner, odds[-1].loop, fair_chance=False)
    clauses = [what, found.why]
    if found.kind != "base_trade" and (last := find_last_blow(turn, fights)):
        scene = Scene(loser, winner, last, fights)
        clauses.append(
            f"the worst blow after that came at {game_time(last.loop)}, when {scene.what}"
        )
    return _cause(loser, turn, clauses, found)


def _explained(
    loser: PlayerSide, winner: PlayerSide, turn: Turn, fights: Sequence[ReviewedFight]
) -> tuple[Turn, str, Finding]:
    """The turn, what happened in it, and why."""
    start = game_time(turn.start)
    behind = f"{loser.they} fell behind from {start}"
    if (fight := turn.fight) is None:
        slide = explain_slide(loser, winner, turn, fights)
        return turn, f"{behind}: {deficits(loser, winner, turn.end)}", slide
    scene = Scene(loser, winner, fight, fights)
    found, when = explain_fight(scene), game_time(fight.loop)
    if not turn.is_slide:
        how = "when" if turn.start == fight.loop else f"in the fight of {when}, in which"
        return turn, f"the game turned at {start}, {how} {scene.what}", found
    slide = explain_slide(loser, winner, turn, fights)
    # An attack that was coming all along explains a slide before it, and not the other way.
    decided = turn.fight_decided or found.kind in _PLANNED or found.root == "no_detection"
    if decided and (slide.root != "gamble" or found.root == "gamble"):
        return turn._replace(end=fight.end), f"{behind}, and at {when} {scene.what}", found
    return turn, f"{behind}: {deficits(loser, winner, turn.end)}; at {when} {scene.what}", slide


def _left(loser: PlayerSide, winner: PlayerSide, loop: int, fair_chance: bool) -> Cause:
    own, other = loser.side.at(loop), winner.side.at(loop)
    when, lesson = _LEFT[fair_chance]
    what = f"{loser.they} left at {game_time(loop)}, {when}"
    why = (
        f"{loser.they} had {loser.workers(own.workers)} to {winner.their} {other.workers}, "
        f"and an army worth {loser.army(loop):,} to {winner.their} {winner.army(loop):,}"
    )
    found = Finding("left", "left", why, lesson)
    if rush := winner.proxy(loop) or winner.all_in(loser, loop):
        lesson = "Play on against a rush: if you live through it, you are well ahead."
        found = Finding("all_in", "left", f"{rush}, and {why}", lesson)
    return _cause(loser, Turn(loop, loop, None), [what, found.why], found)


def _cause(loser: PlayerSide, turn: Turn, clauses: Sequence[str], found: Finding) -> Cause:
    return Cause(
        kind=found.kind,
        loop=turn.start,
        end=turn.end,
        text=" ".join(f"{words[0].upper()}{words[1:]}." for words in clauses),
        fight=turn.fight.loop if turn.fight else None,
        root=found.root,
        lesson=found.lesson if loser.is_reader else "",
    )
