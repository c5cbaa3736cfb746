"""What a rule finds behind a loss."""

from typing import NamedTuple

from quarkmind.model.game.review import CauseKind, Root


class Finding(NamedTuple):
    kind: CauseKind
    root: Root | None
    why: str
    """What led up to the turn, as a clause."""
    lesson: str
    """For the loser, as a sentence."""
