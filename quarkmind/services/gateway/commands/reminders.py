"""A person's commands about their own reminders."""

from quarkmind.model.chat.events import CancelReminder
from quarkmind.model.chat.platform import Argument
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.topic import Envelope
from quarkmind.operators.chat.reminders.book import Reminder, ReminderBook, listing, to_cancel
from quarkmind.services.gateway.commands.request import Commands, Request
from quarkmind.streams.chat import CHAT
from quarkmind.wall_clock import wall_clock

COMMANDS = Commands()


@COMMANDS.add("reminders list", "See the reminders that you have set here.")
async def _list(request: Request) -> list[str]:
    return [listing(await _theirs(request), None)]


@COMMANDS.add(
    "reminders cancel", "Cancel a reminder of yours.", Argument("number", 'Its number, or "all".')
)
async def _cancel(request: Request) -> list[str]:
    chosen, answer = to_cancel(await _theirs(request), request.arguments["number"], None)
    caller, character = request.caller, request.character.key
    event = CancelReminder(at=wall_clock(), character=character, person=caller.user, number=0)
    await request.backend.publish(
        Envelope(EVENTS, caller.key, event.but(number=one.number)) for one in chosen
    )
    return [answer]


async def _theirs(request: Request) -> list[Reminder]:
    book = await request.backend.copy(CHAT, request.caller.key, ReminderBook)
    return book.of(request.character.key, request.caller.user)
