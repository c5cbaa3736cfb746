"""How the messages that were owed an answer have ended."""

from quarkmind.model.chat.decisions import Action, Refusal
from quarkmind.model.record import MINUTE, Event

ANSWERED = "answered"
CHOSE_SILENCE = "chose silence"
FAULTS = ("model", "stale", "budget", "discord")
"""The causes that mean something is wrong. The others are restraint, or the model's choice."""

_MUTE_AFTER = 3  # decisions in a row
_REMEMBERED = 10 * MINUTE


def outcome_of(record: Event) -> tuple[str, int] | None:
    """`ANSWERED` or the cause of a silence, and how many messages this record ends so."""
    if isinstance(record, Action) and record.asked:
        return ANSWERED, len(record.asked)
    if not isinstance(record, Refusal) or record.waits or record.layer == "help desk":
        return None
    if record.layer == "discord":
        return record.layer, 1
    cause = CHOSE_SILENCE if record.is_choice else record.layer
    return (cause, len(record.messages)) if record.messages else None


class FailureStreak:
    """Whether the last few attempts to answer have all failed."""

    def __init__(self) -> None:
        self._failures = 0
        self._cause = ""
        self._failed_at = 0

    def note(self, record: Event, outcome: str, now: int) -> None:
        if outcome == ANSWERED or now - self._failed_at > _REMEMBERED:
            self._failures = 0
        if isinstance(record, Refusal) and outcome in FAULTS and record.decision:
            self._failures += 1
            self._cause, self._failed_at = outcome, now

    def problem(self, now: int) -> str | None:
        if self._failures < _MUTE_AFTER or now - self._failed_at > _REMEMBERED:
            return None
        return f"mute: the last {self._failures} answers failed ({self._cause}); see chat.refusals"
