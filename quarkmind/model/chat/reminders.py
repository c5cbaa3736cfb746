"""Reminders that people have asked for."""

from typing import Literal

from quarkmind.model.chat.events import Place
from quarkmind.model.durable import Due
from quarkmind.model.provenance import Source
from quarkmind.model.record import Record


class Reminder(Due):
    """The payload of a reminder's timer."""

    type: Literal["reminder"] = "reminder"
    character: str
    number: int
    """What its asker cancels it by. A number is used again once it is free."""
    place: Place
    source: Source
    """The message that asked for it."""
    due: int
    zone: str
    text: str

    @property
    def name(self) -> str:
        return f"{self.source.author}/{self.character}/{self.number}"


class ReminderRequest(Record):
    """A reminder that is still to be checked against the limits."""

    due: int
    zone: str
    text: str = ""
