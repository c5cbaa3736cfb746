"""What is kept of a ladder match until its replay is reviewed, and of earlier ones."""

from dataclasses import dataclass

from quarkmind.model.durable import Cooldown, Uses
from quarkmind.model.game.catalog import TYPES, UPGRADES, Race
from quarkmind.model.game.frame import CoachName
from quarkmind.model.game.ladder import Prompt, PromptKind, Target
from quarkmind.model.record import Record
from quarkmind.model.table import Table


class Cue(Record):
    """A prompt that is planned for a loop."""

    loop: int
    kind: PromptKind
    text: str
    targets: tuple[Target, ...] = ()
    """A replay cannot show whether a prompt with none was followed."""
    source: str
    """The earlier game that it was made from, which therefore says nothing about chance."""


class Match(Record):
    """A game with prompts, from its loading screen until its replay is reviewed."""

    opponent: str
    coach: CoachName
    began: int
    """When its clock would have stood at zero had there been no pause, as a replay reckons it."""
    loop: int
    cues: tuple[Cue, ...]
    """Those still to come, in order."""
    said: tuple[Prompt, ...] = ()
    heard: tuple[str, ...] = ()


class Timings(Record):
    """When the player started what in one reviewed game."""

    wide = True

    began: int
    loops: int
    race: Race
    matchup: str
    prompted: bool
    starts: dict[str, tuple[int, ...]]
    blocks: tuple[tuple[int, int], ...]
    """When each supply block began and ended."""

    def starts_of(self, wanted: str) -> list[int]:
        """By a target's name."""
        return [
            loop
            for name, times in self.starts.items()
            if wanted
            in (name, "upgrade" if name in UPGRADES else name in TYPES and TYPES[name].role)
            for loop in times
        ]


@dataclass(frozen=True)
class LadderTables:
    matches: Table[Match]
    timings: Table[Timings]
    prompt_cooldowns: Table[Cooldown]
    prompt_rates: Table[Uses]
