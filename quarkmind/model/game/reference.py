"""A build held to a reference game's, and that in words."""

from quarkmind.model.game.catalog import UPGRADES, label
from quarkmind.model.game.clock import game_time, seconds
from quarkmind.model.record import Record
from quarkmind.model.wording import ORDINALS


class Lag(Record):
    """A step of the reference's build that the player was late with."""

    name: str
    nth: int
    """Of those that were started, without what the game hands out."""
    due: int
    """When the reference started it."""
    started: int | None
    """None if it was not started in the first ten minutes, or before the game ended."""

    @property
    def step(self) -> str:
        if self.name in UPGRADES:
            return UPGRADES[self.name].label
        if self.nth > len(ORDINALS):
            return f"{label(self.name)} number {self.nth}"
        return f"{ORDINALS[self.nth - 1]} {label(self.name)}"

    @property
    def lateness(self) -> str:
        if self.started is None:
            return "not started"
        return f"{seconds(self.started) - seconds(self.due)} s late, at {game_time(self.started)}"


class Checkpoint(Record):
    """Workers, supply and army value."""

    loop: int
    own: tuple[int, int, int]
    reference: tuple[int, int, int]

    @property
    def row(self) -> tuple[str, ...]:
        pairs = zip(self.own, self.reference, strict=True)
        return game_time(self.loop), *(f"{own:,} / {other:,}" for own, other in pairs)


class Against(Record):
    player: str
    title: str
    lags: tuple[Lag, ...]
    """In the reference's order."""
    checkpoints: tuple[Checkpoint, ...]

    @property
    def verdict(self) -> str:
        if not self.lags:
            return "You kept up with every step."
        first = self.lags[0]
        behind = f"your {first.step} was {first.lateness}"
        worst = max(self.lags, key=lambda lag: (lag.started or 0) - lag.due)
        most = f" A longer delay was your {worst.step}, {worst.lateness}."
        most *= worst != first and worst.started is not None
        return f"You first fell behind at {game_time(first.due)}: {behind}.{most}"
