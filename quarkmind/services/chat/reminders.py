"""A person's reminders, for the commands that only they see."""

from quarkmind.model.chat.events import CancelReminder
from quarkmind.model.chat.reminders import Reminder
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.durable import Timer
from quarkmind.model.topic import Envelope
from quarkmind.operators.reminders.book import belonging_to, to_cancel
from quarkmind.operators.reminders.wording import listing
from quarkmind.services.backend.protocol import Backend
from quarkmind.wall_clock import wall_clock


async def reminders_of(backend: Backend, key: str, character: str, person: str) -> list[Reminder]:
    rows = backend.rows("chat.core.reminders", key)
    pending = [Timer[Reminder].from_json(row.payload or b"").payload async for row in rows]
    return belonging_to(pending, character, person)


async def list_reminders(backend: Backend, key: str, character: str, person: str) -> str:
    return listing(await reminders_of(backend, key, character, person), None)


async def cancel_reminders(
    backend: Backend, key: str, character: str, person: str, which: str
) -> str:
    chosen, answer = to_cancel(await reminders_of(backend, key, character, person), which, None)
    event = CancelReminder(at=wall_clock(), character=character, person=person, number=0)
    await backend.publish(Envelope(EVENTS, key, event.but(number=one.number)) for one in chosen)
    return answer
