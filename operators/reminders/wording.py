"""What people are told about their reminders."""

from collections.abc import Sequence
from datetime import UTC, datetime

from quarkmind.model.chat.reminders import Reminder
from quarkmind.model.mind.memory import spell_day
from quarkmind.model.record import DAY, MINUTE, SECOND
from quarkmind.operators.prompting.templates import excerpt
from quarkmind.operators.prompting.times import ago
from quarkmind.operators.reminders.zones import find_zone

_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_LATE = 5 * MINUTE
_LISTED_LENGTH = 80


def confirmation(reminder: Reminder) -> str:
    return f"Reminder {reminder.number} is set for {_when(reminder)}{_about(reminder.text)}"


def announcement(reminder: Reminder, late_by: int) -> str:
    late = f" (it was due {ago(late_by)})" if late_by >= _LATE else ""
    return f"Reminder{late}: {reminder.text or 'you asked me for one at this time.'}"


def listing(reminders: Sequence[Reminder], channel: str | None) -> str:
    """With a channel, others read it too, so it hides what was asked in another private place."""

    def line(one: Reminder) -> str:
        hidden = channel not in (None, one.place.id) and one.place.confidential
        text = excerpt(one.text, _LISTED_LENGTH)
        about = ", set in a private channel" if hidden else _about(text)
        return f"Reminder {one.number}, {_when(one)}{about}"

    return "\n".join(map(line, reminders)) or "You have no reminders here."


def _about(text: str) -> str:
    return f": {text}" if text else "."


def _when(reminder: Reminder) -> str:
    local = datetime.fromtimestamp(reminder.due / SECOND, find_zone(reminder.zone))
    day = spell_day(int(local.replace(tzinfo=UTC).timestamp()) * SECOND // DAY)
    return f"{_WEEKDAYS[local.weekday()]} {day} at {local:%H:%M} ({reminder.zone})"
