"""The gateway's ledger of the actions that it has taken up."""

from quarkmind.model.chat.decisions import Action
from quarkmind.model.record import DAY, Record
from quarkmind.model.table import Declared

LEDGER_KEPT = 2 * DAY
"""An action expires within a day, so after two its row guards nothing."""


class Sent(Record):
    """Written before the first attempt, and after each part."""

    at: int
    parts: int = 0
    done: bool = False
    failed: bool = False


def ledger_table(platform: str) -> Declared[Sent]:
    """Keyed by character."""
    return Declared(f"{platform}.sent", Sent)


def ledger_name(action: Action) -> str:
    return f"{action.id}@{action.at}"
