"""A server's pending reminders, their limits, and what people are told about them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import count
from typing import Annotated

from quarkmind.model.chat.audience import Showable
from quarkmind.model.chat.decisions import ReminderRequest
from quarkmind.model.chat.events import Place
from quarkmind.model.durable import Due, Timer
from quarkmind.model.provenance import Source
from quarkmind.model.record import DAY, MINUTE, SECOND
from quarkmind.model.table import Table
from quarkmind.model.wording import WEEKDAYS, ago, shorten, spell_day
from quarkmind.operators.chat.membership import Membership
from quarkmind.operators.chat.reminders.zones import find_zone
from quarkmind.operators.durable.timers import Timers
from quarkmind.operators.tables.rules import InPlace, Times, Words

MOST_IN_A_SERVER = 1000
LONGEST_TEXT = 500
_LATE = 5 * MINUTE
_LISTED_LENGTH = 80


class Reminder(Due):
    """The payload of a reminder's timer."""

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


@dataclass(frozen=True)
class ReminderBook:
    """The methods that change it return what to tell the asker."""

    reminders: Annotated[  # by person/character/number
        Table[Timer[Reminder]],
        # `keep_reminders` takes what to remind of out of an edited message.
        Words(within="payload", text="text", called="reminder"),
        InPlace(of=lambda timer: (timer.payload.place.id, timer.payload.place.parent)),
        Times(calendar=True),
    ]

    @cached_property
    def timers(self) -> Timers[Reminder]:
        return Timers(self.reminders, Reminder)

    def of(self, character: str, person: str) -> list[Reminder]:
        """The soonest first."""
        every = (timer.payload for timer in self.reminders.values())
        theirs = (x for x in every if (x.character, x.source.author) == (character, person))
        return sorted(theirs, key=lambda one: (one.due, one.number))

    def add(self, member: Membership, place: Place, source: Source, asked: ReminderRequest) -> str:
        limits, theirs = member.character.reminders, self.of(member.key, source.author)
        if len(theirs) >= limits.per_person:
            return f'You have {len(theirs)} already, which is the limit. Say "list my reminders".'
        if len(self.reminders) >= MOST_IN_A_SERVER:
            return "This server has as many reminders as I can keep."
        if asked.due - source.at > limits.furthest_days * DAY:
            return f"I can only remind you up to {limits.furthest_days} days ahead."
        if len(asked.text) > LONGEST_TEXT:
            return f"A reminder can be {LONGEST_TEXT} characters long at most."
        taken = {one.number for one in theirs}
        number = next(n for n in count(1) if n not in taken)
        reminder = Reminder(
            character=member.key, number=number, place=place, source=source, **dict(asked)
        )
        self.timers.set(reminder.name, reminder.due, reminder)
        return confirmation(reminder)

    def cancel(self, character: str, person: str, which: str, here: Showable | None) -> str:
        chosen, answer = to_cancel(self.of(character, person), which, here)
        for reminder in chosen:
            self.timers.cancel(reminder.name)
        return answer


def to_cancel(
    theirs: list[Reminder], which: str, here: Showable | None
) -> tuple[list[Reminder], str]:
    """Those that a number, `all`, `last` or nothing picks out, and what to tell the asker."""
    which = which.strip().lstrip("#").lower()
    if which == "all" or (not which and len(theirs) == 1):
        chosen = theirs
    elif which == "last":
        chosen = sorted(theirs, key=lambda one: one.source.at)[-1:]
    else:
        chosen = [one for one in theirs if str(one.number) == which]
    if chosen:
        return chosen, f"Cancelled:\n{listing(chosen, here)}"
    return [], "Which one? Give its number.\n" * bool(theirs) + listing(theirs, here)


def confirmation(reminder: Reminder) -> str:
    return f"Reminder {reminder.number} is set for {_when(reminder)}{_about(reminder.text)}"


def announcement(reminder: Reminder, late_by: int) -> str:
    late = f" (it was due {ago(late_by)})" if late_by >= _LATE else ""
    return f"Reminder{late}: {reminder.text or 'you asked me for one at this time.'}"


def listing(reminders: Sequence[Reminder], here: Showable | None) -> str:
    """With `here`, others read it too, so it hides what they could not read where it was asked."""

    def line(one: Reminder) -> str:
        hidden = here is not None and not here.allows(one.place.scope)
        text = shorten(one.text, _LISTED_LENGTH)
        about = ", set in a private channel" if hidden else _about(text)
        return f"Reminder {one.number}, {_when(one)}{about}"

    return "\n".join(map(line, reminders)) or "You have no reminders here."


def _about(text: str) -> str:
    return f": {text}" if text else "."


def _when(reminder: Reminder) -> str:
    local = datetime.fromtimestamp(reminder.due / SECOND, find_zone(reminder.zone))
    day = spell_day(int(local.replace(tzinfo=UTC).timestamp()) * SECOND // DAY)
    return f"{WEEKDAYS[local.weekday()][:3]} {day} at {local:%H:%M} ({reminder.zone})"
