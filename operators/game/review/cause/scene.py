"""The fight in which a game turned, in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import dist

from quarkmind.model.game.catalog import army_of, value_of
from quarkmind.model.game.clock import loops
from quarkmind.model.game.fights import WORKER_WORTH, ReviewedFight
from quarkmind.model.game.findings import percent
from quarkmind.model.game.hindsight import Death, Ground
from quarkmind.operators.game.review.cause.shortfall import Standing
from quarkmind.operators.game.review.player_side import (
    RAID,
    PlayerSide,
    killers,
    killers_of,
    workers_among,
)

_MEANWHILE = loops(20)
_BASE_TRADE = 12  # workers lost on each side


@dataclass(frozen=True)
class Scene:
    """`fight` and `fights` are as the loser had them."""

    loser: PlayerSide
    winner: PlayerSide
    fight: ReviewedFight
    fights: Sequence[ReviewedFight]

    @property
    def standing(self) -> Standing:
        return Standing(self.loser, self.winner, self.fight.loop, self.fights)

    def deaths(self, party: PlayerSide) -> list[Death]:
        """Those of this fight, one by one."""
        during = party.side.lost_in(self.fight.loop, self.fight.end)
        others = [f.centre for f in self.fights if f.overlaps(self.fight.loop, self.fight.end)]
        centre = self.fight.centre
        return [d for d in during if d.place and min(others, key=partial(dist, d.place)) == centre]

    @property
    def dead_workers(self) -> list[Death]:
        return workers_among(self.deaths(self.loser))

    @property
    def is_raid(self) -> bool:
        """Workers were the main loss, and the army outlived them."""
        own = self.fight.own
        workers, army = own.workers_lost * WORKER_WORTH, value_of(army_of(own.lost))
        outlived = army <= max(own.army_value / 2, 300) or army <= workers / 3
        many = own.workers_lost >= RAID or (own.workers_lost > 1 and workers >= own.lost_value)
        return self.fight.where == "home" and many and workers >= army and outlived

    @property
    def abroad(self) -> list[ReviewedFight]:
        """The loser's fights away from home, while this one went on at home."""
        start, end = self.fight.loop - _MEANWHILE, self.fight.end
        during = (one for one in self.fights if one.overlaps(start, end))
        return [one for one in during if one.where != "home" == self.fight.where]

    def _meanwhile(self, where: Ground) -> list[ReviewedFight]:
        start, end = self.fight.loop - _MEANWHILE, self.fight.end + _MEANWHILE
        return [f for f in self.fights if f.where == where and f.overlaps(start, end)]

    @property
    def is_base_trade(self) -> bool:
        lost = sum(one.own.workers_lost for one in self._meanwhile("home"))
        killed = sum(one.enemy.workers_lost for one in self._meanwhile("away"))
        return bool(self.abroad) and min(lost, killed) >= _BASE_TRADE

    @property
    def armies(self) -> str:
        own, other = self.fight.own.army_value, self.fight.enemy.army_value
        ours = f"an army worth {own:,}" if own else "no army"
        return f"{ours} against {f'{self.winner.their} {other:,}' if other else 'none'}"

    @property
    def odds(self) -> str:
        return f"odds of {percent(self.fight.expected)}"

    @property
    def what(self) -> str:
        """What happened, as a clause."""
        loser, winner, fight = self.loser, self.winner, self.fight
        if self.is_base_trade:
            both = [*self._meanwhile("home"), *self._meanwhile("away")]
            lost, killed = (
                sum(f.own.lost_value for f in both),
                sum(f.enemy.lost_value for f in both),
            )
            trade = f"lost {lost:,} in resources in those fights to destroy {killed:,}"
            return f"each side went for the other's base, and {loser.they} {trade}"
        if self.is_raid:
            others = sum(f.own.workers_lost for f in self._meanwhile("home") if f != fight)
            beside = f", and {others} more died in the attacks around it" * (others >= RAID)
            workers = loser.workers(fight.own.workers_lost).replace(" ", f" of {loser.their} ", 1)
            raiders = killers_of(self.dead_workers) or "attack"
            return f"{winner.their} {raiders} killed {workers}{beside}"
        foes = f"{winner.their} {killers(fight.own.lost_to) or 'army'}"
        action = {
            "enemy": f"defended against {foes}",
            "neither": f"met {foes} in the open",
            "own": f"attacked into {foes}",
        }[fight.attacker]
        return f"{loser.they} {action} and {self._trade}"

    @property
    def _trade(self) -> str:
        own, killed = self.fight.own, self.fight.enemy.lost_value
        lost = f"lost {own.lost_value:,} in resources"
        if own.workers_lost >= RAID:
            lost += f" ({self.loser.workers(own.workers_lost)} included)"
        return f"{lost} to kill {killed:,}" if killed else f"{lost} for nothing"
