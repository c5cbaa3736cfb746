"""Advisories and commentary. Both are STATUS: nobody has to follow them."""

from typing import Literal, TypeAlias

from quarkmind.model.game.frame import GameEvent
from quarkmind.model.game.moments import Tier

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
    known: str = ""
    """This and the next three are the parts of the assessment, in the playbook's words."""
    reading: str = ""
    option: str = ""
    risk: str = ""


class Commentary(Remark):
    commentator: str
    kind: Literal["reactive", "narrative"]
    hindsight: bool = False
    """It tells what a replay knows and the player did not."""
