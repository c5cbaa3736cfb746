"""What runs in which mode. Every part asks this table, and nothing else."""

from collections.abc import Iterable, Mapping
from typing import Protocol, TypeVar

from quarkmind.model.game.frame import Mode, Setup
from quarkmind.operators.game.analysis import Game
from quarkmind.operators.stage import Handler, Operator, before, on

_BOTH: tuple[Mode, ...] = ("coach", "ai")

RUNS_IN: Mapping[str, tuple[Mode, ...]] = {
    "scouting": _BOTH,
    "moments": _BOTH,
    "summaries": _BOTH,
    "commentary": _BOTH,
    # The six action plugins
    "router": ("ai",),
    "adaptive": ("ai",),
    "early_pressure": ("ai",),
    "economic_expansion": ("ai",),
    "economics": ("ai",),
    "tactics": ("ai",),
    # The only way out for a game action
    "actions": ("ai",),
    "advisory": ("ai",),
    "evaluation": ("ai",),
    "milestones": ("ai",),
    "coaching": ("coach",),
    "compliance": ("coach",),
    "drills": ("coach",),
}


class _OfAGame(Protocol):
    @property
    def game(self) -> Game: ...


R = TypeVar("R", bound=_OfAGame)


def runs(part: str, setup: Setup) -> bool:
    return setup.mode in RUNS_IN[part]


def gated(part: str, kind: type[R], handle: Handler[R], keep: bool = False) -> Operator:
    """`on`, or with `keep` `before`, in the part's modes. In another, the record just passes."""

    def gate(record: R) -> Iterable[object] | None:
        if runs(part, record.game.setup):
            return handle(record)
        return None if keep else (record,)

    return (before if keep else on)(kind, gate)
