"""Advisories and commentary. Both are STATUS: nobody has to follow them."""

from typing import Literal, TypeAlias

from pydantic import Field

from quarkmind.model.game.frame import GameEvent
from quarkmind.model.game.moments import Tier
from quarkmind.model.record import Record

Lean: TypeAlias = Literal["press", "hold", "expand", "arm"]


class Remark(GameEvent):
    type: Literal["status"] = "status"
    id: str
    text: str
    worded_by: Literal["playbook", "model"] = "playbook"


class Advisory(Remark):
    advisor: str
    role: Tier
    moment: str
    lean: Lean


class Commentary(Remark):
    commentator: str
    kind: Literal["reactive", "narrative"]


class OpenAdvisory(Record):
    """An advisory that has yet to be evaluated."""

    id: str
    advisor: str
    role: Tier
    loop: int
    dominance: float


class AdvisoryState(Record):
    """The advisors' part in one game."""

    open: tuple[OpenAdvisory, ...] = ()
    heard_from: dict[str, Tier] = Field(default_factory=dict)
    lean: Lean | None = None
    lean_until: int = 0
