"""The messages whose decision is still to come, as the chat processor's tables have them."""

from typing import TypeAlias

from quarkmind.operators.chat.deciding.tables import Decisions
from quarkmind.operators.chat.help_desk.tables import HelpDesk
from quarkmind.services.backend.protocol import Backend
from quarkmind.streams.chat import CHAT

Waiting: TypeAlias = dict[tuple[str, str], str]
"""What each waits for, by character and message."""

_TO_COME = "it heard this, and its decision is still to come"
_LEFT = "the help desk leaves it to people for now"


async def waiting_in(backend: Backend, key: str) -> Waiting:
    """Read this before the topics, so that a decision that ends meanwhile is in one of the two."""
    desk, decisions = (
        await backend.copy(CHAT, key, HelpDesk),
        await backend.copy(CHAT, key, Decisions),
    )
    waiting = {
        (name.partition("/")[2], message): _LEFT
        for name, channel in desk.help.items()
        for question in channel.questions
        if question.state == "waiting"
        for message in question.messages
    }
    asked = [(name, burst.items) for name, burst in decisions.bursts.items()]
    asked += [(one.name, one.asked) for one in decisions.in_flight.all()]
    return waiting | {(name.partition("/")[2], x.id): _TO_COME for name, its in asked for x in its}
