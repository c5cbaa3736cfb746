"""The measures of a game: what each is called, when it is taken, and which way is better."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias

from quarkmind.model.game.catalog import Race
from quarkmind.model.game.clock import LOOPS_PER_MINUTE, game_time, loops

Measure: TypeAlias = Literal[
    "spending_quotient",
    "spending_overall",
    "average_bank",
    "workers",
    "workers_late",
    "most_workers",
    "bases",
    "army",
    "supply",
    "upgrades",
    "first_scout",
    "scouting",
    "idle_production",
    "seconds_blocked",
    "workers_lost",
    "worst_raid",
    "worst_fight",
    "worst_rush",
    "worst_attack",
    "lost_unseen",
    "lost_to_air",
    "levels_behind",
    "injects",
    "creep_tumors",
    "chrono_boosts",
    "mules",
    "screens",
    "control_groups",
    "apm",
]
Measures: TypeAlias = dict[Measure, int]
"""A measure is left out when the game ended before its time, or its source cannot tell."""

LEAGUES = ("Bronze", "Silver", "Gold", "Platinum", "Diamond", "Master", "Grandmaster")

_SLACK = {"": 1, "%": 3, " s": 8, "time": 20}


class Definition(NamedTuple):
    label: str
    minute: int
    """When it is taken. 0 is at the game's end."""
    more_is_better: bool = True
    unit: Literal["", " s", "%", "time"] = ""
    races: tuple[Race, ...] = ("Terran", "Protoss", "Zerg")
    follows_start: bool = True
    """It depends on the workers that a game starts with, so it differs between patches."""

    @property
    def by(self) -> int:
        return self.minute * LOOPS_PER_MINUTE

    @property
    def title(self) -> str:
        return self.label.format(game_time(self.by))

    def shown(self, value: int) -> str:
        if self.unit == "time":
            return "none" if loops(value) >= self.by else game_time(loops(value) + 1)
        return f"{value:,}{self.unit}"

    def meets(self, value: float, target: float) -> bool:
        return value >= target if self.more_is_better else value <= target

    def verdict(self, value: int, other: int) -> Literal["better", "worse", ""]:
        """Empty where the two are much the same."""
        if abs(value - other) <= max(other / 12, _SLACK[self.unit]):
            return ""
        return "better" if self.meets(value, other) else "worse"


def _worst(label: str) -> Definition:
    """What one fight cost, in the fight where that was most."""
    return Definition(label, 0, more_is_better=False, follows_start=False)


MEASURES: Mapping[Measure, Definition] = {
    "spending_quotient": Definition("Spending quotient to {}", 8, follows_start=False),
    "spending_overall": Definition("Spending quotient, whole game", 0, follows_start=False),
    "average_bank": Definition("Average bank to {}", 8, more_is_better=False),
    "workers": Definition("Workers at {}", 5),
    "workers_late": Definition("Workers at {}", 8),
    "most_workers": Definition("Workers at the peak", 0, follows_start=False),
    "bases": Definition("Bases started by {}", 6),
    "army": Definition("Army value at {}", 7),
    "supply": Definition("Supply at {}", 8),
    "upgrades": Definition("Upgrades done by {}", 8),
    # A Zerg's first Overlord always sets off at once.
    "first_scout": Definition(
        "First scout sent", 4, more_is_better=False, unit="time", races=("Terran", "Protoss")
    ),
    "scouting": Definition("Looks at their base by {}", 4, follows_start=False),
    "idle_production": Definition(
        "Production idle to {}", 8, more_is_better=False, unit="%", follows_start=False
    ),
    "seconds_blocked": Definition("Supply blocked by {}", 6, more_is_better=False, unit=" s"),
    "workers_lost": Definition("Workers lost by {}", 8, more_is_better=False, follows_start=False),
    "worst_raid": _worst("Most workers lost at once"),
    "worst_fight": _worst("Worst fight, net"),
    "worst_rush": _worst("Worst early defence, net"),
    "worst_attack": _worst("Worst ill-chosen fight, net"),
    "lost_unseen": _worst("Most lost with no detection"),
    "lost_to_air": _worst("Most lost with no anti-air"),
    "levels_behind": _worst("Most upgrade levels behind"),
    "injects": Definition("Injects by {}", 8, races=("Zerg",)),
    "creep_tumors": Definition("Creep Tumors by {}", 8, races=("Zerg",)),
    "chrono_boosts": Definition("Chrono Boosts by {}", 8, races=("Protoss",)),
    "mules": Definition("MULEs by {}", 8, races=("Terran",)),
    "screens": Definition("Screens a minute to {}", 4, follows_start=False),
    "control_groups": Definition("Control groups in use by {}", 4, follows_start=False),
    "apm": Definition("APM", 0, follows_start=False),
}
