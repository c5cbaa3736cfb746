"""How much a person can be told, and when."""

from dataclasses import dataclass

from quarkmind.model.durable import Cooldown, Uses
from quarkmind.model.game.clock import LOOPS_PER_MINUTE, loops
from quarkmind.model.game.moments import RANK, Tier
from quarkmind.model.table import Table
from quarkmind.operators.durable.cooldown import Cooldowns
from quarkmind.operators.durable.rate_limit import RateLimit
from quarkmind.operators.game.lifecycle import row_name

COOLDOWN = {RANK["crisis"]: 150, RANK["strategic"]: 110, RANK["economic"]: 110}
"""By the rank of what was last said."""
PIECES_PER_MINUTE = 2
"""Outside crises."""
ANY_TOPIC = "any"

_GAP = loops(30)  # advice that can wait keeps this far from the piece before


@dataclass(frozen=True)
class Pacing:
    """The limits on one voice in each game, on that game's clock."""

    cooldowns: Cooldowns
    rate: RateLimit
    per_minute: int = PIECES_PER_MINUTE

    @staticmethod
    def of(cooldowns: Table[Cooldown], rates: Table[Uses]) -> "Pacing":
        return Pacing(Cooldowns(cooldowns), RateLimit(rates, per=LOOPS_PER_MINUTE + 1))

    def may_speak(self, game: str, loop: int, tier: Tier) -> bool:
        """A strictly higher tier preempts the cooldown, and a crisis has no rate limit."""
        return self.cooldowns.allows(
            row_name(game, ANY_TOPIC), loop, lambda last: COOLDOWN[last.rank], RANK[tier]
        ) and (tier == "crisis" or self.rate.next_slot(game, loop, self.per_minute) <= loop)

    def may_raise(
        self, game: str, loop: int, topic: str, rest: int, pressing: bool, backs_off: bool = True
    ) -> bool:
        """A topic rests longer each time it comes up. What is pressing skips the gap."""
        rested = self.cooldowns.allows(
            row_name(game, topic),
            loop,
            lambda last: (rest * (last.times + 1) + 1) // 2 if backs_off else rest,
        )
        last = self.rate.last_use(game)
        return rested and (pressing or last is None or loop - last >= _GAP)

    def times_raised(self, game: str, topic: str) -> int:
        return self.cooldowns[row_name(game, topic)].times

    def record(self, game: str, loop: int, tier: Tier, topic: str) -> None:
        self.cooldowns.start(row_name(game, ANY_TOPIC), loop, RANK[tier])
        self.cooldowns.start(row_name(game, topic), loop)
        if tier != "crisis":
            self.rate.use(game, loop)
