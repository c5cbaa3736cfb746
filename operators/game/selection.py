"""How far each agent is trusted, and the choice among the agents of a capability."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Literal, NamedTuple, TypeAlias

from pydantic import Field

from quarkmind.model.game.moments import Tier
from quarkmind.model.record import DAY, Record
from quarkmind.model.table import Table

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


class Selection(Record):
    agent: str
    reason: str


@dataclass(frozen=True)
class TrustTables:
    trust: Table[Trust]


class Capability(NamedTuple):
    name: str
    merit: Dimension
    """What agents are chosen for."""
    floors: Mapping[Dimension, float]
    grace: int
    """Observations before a floor applies."""

    def row(self, agent: str) -> str:
        return f"{self.name}/{agent}"

    def floors_missed(self, trust: Trust, now: int) -> list[Dimension]:
        evidence = {dimension: trust.on(dimension, now) for dimension in self.floors}
        return [
            dimension
            for dimension, floor in self.floors.items()
            # Rounded, or three observations would have aged to fewer by the next game.
            if round(evidence[dimension].observations) >= self.grace
            and evidence[dimension].mean < floor
        ]


COACHING = Capability(
    "coaching",
    merit="coaching-effectiveness",
    floors={"coaching-effectiveness": 0.3, "response-latency": 0.3},
    grace=3,
)

STRATEGY = Capability("strategy", merit="game-outcome", floors={}, grace=10)
COMMENTARY = Capability(
    "commentary", merit="response-latency", floors={"response-latency": 0.3}, grace=5
)
_ADVISORY = Capability(
    "advisory",
    merit="recommendation-quality",
    floors={"recommendation-quality": 0.2, "game-outcome": 0.2, "response-latency": 0.3},
    grace=10,
)
ADVISORY: Mapping[Tier, Capability] = {
    "crisis": _ADVISORY._replace(grace=5),
    "strategic": _ADVISORY,
    "economic": _ADVISORY,
}


def credit(
    table: Table[Trust],
    row: str,
    dimension: Dimension,
    success: bool,
    at: int,
    *,
    chance: float = 0,
    weight: float = 1,
) -> None:
    trust = table.get(row) or Trust()
    evidence = trust.on(dimension, at).observe(success, chance, at, weight)
    table[row] = Trust(evidence=trust.evidence | {dimension: evidence})


def select(
    capability: Capability, agents: Sequence[str], table: Mapping[str, Trust], seed: str, now: int
) -> Selection:
    """Thompson sampling among those above their floors. If none is, take the best."""
    records = {agent: table.get(capability.row(agent)) or Trust() for agent in agents}
    merit = {agent: trust.on(capability.merit, now) for agent, trust in records.items()}
    eligible = [agent for agent in agents if not capability.floors_missed(records[agent], now)]
    if not eligible:
        # By the mean alone, one unlucky game would shut an agent out for weeks.
        best = max(agents, key=lambda agent: merit[agent].hope)
        reason = "all are under a floor, and its record leaves the most hope"
        return Selection(agent=best, reason=reason)
    random = Random(seed)
    draws = {agent: random.betavariate(*merit[agent].shape) for agent in eligible}
    drawn = max(eligible, key=draws.__getitem__)
    if not any(evidence.observations for evidence in merit.values()):
        reason = "none has a record with you yet, so it was drawn at random"
    elif len(eligible) == 1:
        reason = "it alone is above its floors"
    else:
        reason = f"its record drew the highest of the {len(eligible)} above their floors"
    return Selection(agent=drawn, reason=reason)
