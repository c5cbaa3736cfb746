"""Moments that come of the player's own state."""

from collections.abc import Iterator

from quarkmind.model.game.catalog import basic
from quarkmind.model.game.moments import Moment, Watch
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.flow.stage import Operator
from quarkmind.operators.game.conditions import CONDITIONS
from quarkmind.operators.game.lifecycle import Look
from quarkmind.operators.game.modes import gated
from quarkmind.operators.game.position import Position

ARMY_SHIFT = 0.3
_SMALLEST_ARMY = 1000  # below this value, a few units would be a shift
_COLLAPSE = 0.35  # of the most supply that the player has had


def detect_moments(watches: Table[Watch]) -> Operator:
    """Publish each look's moments, then pass it on with the conditions that still stand.

    Keyed by player, on the game clock. Keeps, per game, since when each condition has held. Only
    fresh frames are judged, so that no moment rests on an old reading of supply or bank.
    """

    def detect(look: Look) -> Iterator[Record]:
        frame, watch = look.frame, watches.get(look.game.id) or Watch()
        moments = list(look.moments)
        if frame.fresh:
            position = Position(look.game.setup.player.race, frame)
            before, watch = watch, _watched(position, watch)
            moments += [
                _moment(look, kind) for kind in watch.standing if kind not in before.standing
            ]
            if shift := _army_shift(look, position.army_value, watch.army_mark):
                moments.append(shift)
                watch = watch.but(army_mark=position.army_value)
            watches[frame.game] = watch
        ending = (
            frame.result or not frame.playing or frame.supply_used < _COLLAPSE * watch.peak_supply
        )
        if ending and not watch.ending:
            moments.append(look.moment("game_ending", "The game is ending"))
            watches[frame.game] = watch.but(ending=True)
        yield from moments
        standing = (*watch.standing, "game_ending") if ending else watch.standing
        yield look.but(moments=tuple(moments), standing=standing)

    return gated("moments", Look, detect)


def _watched(position: Position, watch: Watch) -> Watch:
    loop = position.frame.loop
    bases = position.frame.started.get(basic(position.race, "base").name, 0)
    if bases > watch.bases_started:
        watch = watch.but(bases_started=bases, last_expansion=loop)
    since = {
        kind: watch.since.get(kind, loop)
        for kind, condition in CONDITIONS.items()
        if condition.holds(position, watch)
    }
    return watch.but(
        since=since,
        standing=tuple(kind for kind in since if loop - since[kind] >= CONDITIONS[kind].lasting),
        peak_supply=max(watch.peak_supply, position.frame.supply_used),
    )


def _moment(look: Look, kind: str) -> Moment:
    frame = look.frame
    text = CONDITIONS[kind].text.format(
        used=frame.supply_used,
        cap=frame.supply_cap,
        workers=frame.workers,
        minerals=frame.minerals,
        gas=frame.gas,
    )
    return look.moment(kind, text)


def _army_shift(look: Look, army: int, mark: int) -> Moment | None:
    if max(army, mark) < _SMALLEST_ARMY or abs(army - mark) <= ARMY_SHIFT * mark:
        return None
    change = "grown" if army > mark else "shrunk"
    text = f"Your army has {change} from {mark:,} to {army:,} in value"
    return look.moment("army_shift", text, change)
