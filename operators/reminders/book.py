"""A server's pending reminders, and their limits."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

from quarkmind.model.chat.events import Place
from quarkmind.model.chat.reminders import Reminder, ReminderRequest
from quarkmind.model.chat.tables import Membership
from quarkmind.model.provenance import Source
from quarkmind.model.record import DAY, NEVER
from quarkmind.operators.durable.timers import Timers
from quarkmind.operators.reminders.wording import confirmation, listing

MOST_IN_A_SERVER = 1000
LONGEST_TEXT = 500


@dataclass(frozen=True)
class ReminderBook:
    """The methods that change it return what to tell the asker."""

    timers: Timers[Reminder]

    def all(self) -> list[Reminder]:
        return [timer.payload for timer in self.timers.table.values()]

    def of(self, character: str, person: str) -> list[Reminder]:
        return belonging_to(self.all(), character, person)

    def needed_until(self) -> int:
        """The key must not expire before this."""
        return max((timer.at + DAY for timer in self.timers.table.values()), default=NEVER)

    def add(self, member: Membership, place: Place, source: Source, asked: ReminderRequest) -> str:
        limits, theirs = member.character.reminders, self.of(member.key, source.author)
        if len(theirs) >= limits.per_person:
            return f'You have {len(theirs)} already, which is the limit. Say "list my reminders".'
        if len(self.timers.table) >= MOST_IN_A_SERVER:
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
        self.timers.set(reminder.name, reminder.due, reminder, member.live)
        return confirmation(reminder)

    def cancel(self, character: str, person: str, which: str, channel: str | None) -> str:
        chosen, answer = to_cancel(self.of(character, person), which, channel)
        for reminder in chosen:
            self.timers.cancel(reminder.name)
        return answer


def belonging_to(reminders: Iterable[Reminder], character: str, person: str) -> list[Reminder]:
    """The soonest first."""
    theirs = (one for one in reminders if (one.character, one.source.author) == (character, person))
    return sorted(theirs, key=lambda one: (one.due, one.number))


def to_cancel(
    theirs: list[Reminder], which: str, channel: str | None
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
        return chosen, f"Cancelled:\n{listing(chosen, channel)}"
    return [], "Which one? Give its number.\n" * bool(theirs) + listing(theirs, channel)
