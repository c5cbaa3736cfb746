"""How far each agent has earned a player's trust."""

from typing import Literal, TypeAlias

from pydantic import Field

from quarkmind.model.record import DAY, Record

Dimension: TypeAlias = Literal[
    "coaching-effectiveness", "recommendation-quality", "game-outcome", "response-latency"
]

HALF_LIFE = 90 * DAY
_LEAST_ALPHA = 0.05  # luck can take alpha below zero, where a beta distribution has no meaning


class Evidence(Record):
    """A beta distribution over how often the agent made the difference, corrected for chance."""

    alpha: float = 1
    beta: float = 1
    observations: float = 0
    at: int = 0

    def aged(self, now: int) -> "Evidence":
        if now <= self.at:
            return self
        kept = 0.5 ** ((now - self.at) / HALF_LIFE)
        return Evidence(
            alpha=1 + (self.alpha - 1) * kept,
            beta=1 + (self.beta - 1) * kept,
            observations=self.observations * kept,
            at=now,
        )

    def observe(self, success: bool, chance: float, now: int, weight: float = 1) -> "Evidence":
        """Successes that come at the chance rate leave alpha where it was, on average."""
        aged = self.aged(now)
        return aged.but(
            alpha=aged.alpha + weight * (success - chance),
            beta=aged.beta + weight * (not success),
            observations=aged.observations + weight,
        )

    @property
    def shape(self) -> tuple[float, float]:
        return max(self.alpha, _LEAST_ALPHA), self.beta

    @property
    def mean(self) -> float:
        alpha, beta = self.shape
        return alpha / (alpha + beta)

    @property
    def hope(self) -> float:
        """The mean, with alpha no lower than it began. A few early misses are soon outweighed."""
        alpha = max(self.alpha, 1)
        return alpha / (alpha + self.beta)


class Trust(Record):
    """One agent's record in one capability."""

    evidence: dict[Dimension, Evidence] = Field(default_factory=dict)

    def on(self, dimension: Dimension, now: int) -> Evidence:
        return self.evidence.get(dimension, Evidence()).aged(now)


class Chance(Record):
    """How often the player did what a play asks when they could not hear it."""

    met: float = 0
    checked: float = 0


class Selection(Record):
    agent: str
    reason: str
