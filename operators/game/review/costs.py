"""What went wrong in a game, priced roughly in resources so that it can be ranked."""

from collections.abc import Iterator

from quarkmind.model.game.clock import LOOPS_PER_MINUTE, game_time, seconds
from quarkmind.model.game.review import Cost, Scorecard
from quarkmind.operators.game.perception.fights import WORKERS_WORTH_NOTING
from quarkmind.operators.game.phrases import listed, number

_WORKER = 50
_MINED_PER_MINUTE = 55
_ORDINARY_BANK = 700  # what piles up between two rounds of production
_TRIFLE = 100


def dearest(card: Scorecard, until: int, most: int = 3) -> tuple[Cost, ...]:
    """What came after `until`, when the game was decided, is left out."""
    card = card.but(
        blocks=tuple(
            block
            for block in card.blocks
            if block.start <= until and not (block.forced or block.planned)
        ),
        fights=tuple(fight for fight in card.fights if fight.start <= until),
        peak_bank=card.peak_bank if card.peak_bank_loop <= until else 0,
    )
    costs = [*_blocks(card), *_stalls(card), *_bank(card), *_raids(card), *_worst_fight(card)]
    ranked = sorted(costs, key=lambda cost: cost.resources, reverse=True)
    return tuple(
        c.but(resources=round(c.resources, -2)) for c in ranked[:most] if c.resources >= _TRIFLE
    )


def _blocks(card: Scorecard) -> Iterator[Cost]:
    """Priced at the income that went unspent meanwhile."""
    if card.blocks:
        worst, count = max(card.blocks, key=lambda block: block.held_up), len(card.blocks)
        times = "twice" if count == 2 else f"{number(count)} times"
        began, lasted = game_time(worst.start), seconds(worst.end - worst.start)
        detail = (
            f"You blocked yourself {times}, for about {seconds(card.loops_blocked)} s in all. "
            f"The one that held up most began at {began}, and lasted {lasted} s."
            if count > 1
            else f"You blocked yourself at {began}, for about {lasted} s."
        )
        yield Cost(
            kind="blocks",
            title="Supply blocks",
            detail=detail,
            resources=sum(block.held_up for block in card.blocks),
            loop=worst.start,
            shows_in="Supply",
        )


def _stalls(card: Scorecard) -> Iterator[Cost]:
    """Priced at what the missing workers would have mined in the first ten minutes."""
    if card.most_short >= 2:
        yield Cost(
            kind="worker_gaps",
            title="Gaps in worker production",
            detail=f"For about {seconds(card.stalled)} s your bases had room and no worker was on "
            f"the way. By {game_time(card.most_short_loop)}, "
            f"that had left you {number(card.most_short)} short.",
            resources=card.worker_loops_missed * _MINED_PER_MINUTE // LOOPS_PER_MINUTE,
            loop=card.most_short_loop,
            shows_in="Workers",
        )


def _bank(card: Scorecard) -> Iterator[Cost]:
    yield Cost(
        kind="bank",
        title="Unspent resources",
        detail=f"Your bank reached {card.peak_bank:,} in minerals and gas "
        f"at {game_time(card.peak_bank_loop)}, and you were not maxed.",
        resources=card.peak_bank - _ORDINARY_BANK,
        loop=card.peak_bank_loop,
        shows_in="Bank",
    )


def _raids(card: Scorecard) -> Iterator[Cost]:
    """Priced at each worker's cost and a minute of its mining."""
    raids = [fight for fight in card.fights if fight.workers_lost >= WORKERS_WORTH_NOTING]
    if raids:
        worst = max(raids, key=lambda raid: raid.workers_lost)
        lost = sum(raid.workers_lost for raid in raids)
        when = f"in the attack at {game_time(worst.start)}"
        if raids[1:]:
            when = f"in {number(len(raids))} attacks, {worst.workers_lost} of them {when}"
        yield Cost(
            kind="workers_lost",
            title="Workers lost",
            detail=f"You lost {lost} workers {when}.",
            resources=lost * (_WORKER + _MINED_PER_MINUTE),
            loop=worst.start,
            shows_in="Workers",
        )


def _worst_fight(card: Scorecard) -> Iterator[Cost]:
    """Priced at what it cost beyond what it killed. Workers are priced apart."""
    deficits = [
        (fight.value_lost - fight.value_killed - _WORKER * fight.workers_lost, index)
        for index, fight in enumerate(card.fights)
    ]
    if deficits:
        deficit, index = max(deficits)
        fight = card.fights[index]
        yield Cost(
            kind="fight",
            title=f"The fight at {game_time(fight.start)}",
            detail=f"You lost {listed(fight.lost)}, and killed {listed(fight.killed)}.",
            resources=deficit,
            loop=fight.start,
            shows_in="Army value",
        )
