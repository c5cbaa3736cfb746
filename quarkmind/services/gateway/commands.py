"""The commands that people give a character, on any platform."""

import logging
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import NamedTuple, TypeAlias

from quarkmind.model.character import Character
from quarkmind.model.chat.events import Undelivered
from quarkmind.model.chat.platform import Argument, Caller, Command
from quarkmind.model.record import SECOND
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat.catchup import catch_up
from quarkmind.services.chat.disclosure import held_about
from quarkmind.services.chat.explain import explain, message_id
from quarkmind.services.chat.forgetting import forget_person
from quarkmind.services.gateway.status import describe_status

log = logging.getLogger(__name__)


class Request(NamedTuple):
    backend: Backend
    character: Character
    caller: Caller
    argument: str
    set_paused: Callable[[str, bool], None]
    opt_out: Callable[[str], None]
    undelivered: Undelivered | None


Handler: TypeAlias = Callable[[Request], Awaitable[list[str]]]

COMMANDS: dict[str, tuple[Command, Handler]] = {}


async def answer(name: str, request: Request) -> list[str]:
    if name not in COMMANDS:
        return [f"The commands are: {', '.join(COMMANDS)}."]
    command, handle = COMMANDS[name]
    if command.for_moderators and not request.caller.moderator:
        return ["That takes the permission to manage messages."]
    try:
        return await handle(request)
    except Exception:
        log.exception("a command failed", extra={"command": name})
        return ["That did not work. The bot's owner can see why in its log."]


def _command(
    name: str, description: str, for_moderators: bool = False, argument: Argument | None = None
) -> Callable[[Handler], Handler]:
    def register(handle: Handler) -> Handler:
        COMMANDS[name] = Command(name, description, for_moderators, argument), handle
        return handle

    return register


@_command("pause", "Silence the character in this server.", for_moderators=True)
async def _pause(request: Request) -> list[str]:
    request.set_paused(request.caller.key, True)
    return ["Paused here, and in DMs with this server's members, until /resume."]


@_command("resume", "Let the character speak again.", for_moderators=True)
async def _resume(request: Request) -> list[str]:
    request.set_paused(request.caller.key, False)
    return ["Resumed."]


@_command("status", "Whether it is answering, its needs, and spending today.", for_moderators=True)
async def _status(request: Request) -> list[str]:
    key, character = request.caller.key, request.character
    return [await describe_status(request.backend, key, character, request.undelivered)]


@_command(
    "why",
    "Why it answered a message in this channel, or did not.",
    for_moderators=True,
    argument=Argument("message", "The message's id or link."),
)
async def _why(request: Request) -> list[str]:
    steps = await explain(request.backend, message_id(request.argument), request.caller.key)
    # Only this channel's, and no prompts: a moderator may not be able to read every channel.
    here = (request.character.key, request.caller.channel)
    lines = [f"{s.stage}: {s.summary}" for s in steps if (s.character, s.channel) == here]
    return ["\n".join(lines) or "It has no record of that message here."]


@_command("catchup", "What you missed, in the channels that you can see.")
async def _catch_up(request: Request) -> list[str]:
    caller, character = request.caller, request.character.key
    blocks = await catch_up(request.backend, caller.key, character, caller.user, caller.readable)
    return blocks or ["It has seen nothing that you missed."]


@_command("memory show", "See what this character holds about you here.")
async def _show(request: Request) -> list[str]:
    caller = request.caller
    held = await held_about(
        request.backend, caller.key, request.character.key, caller.user, caller.readable
    )
    lines = [f"{datetime.fromtimestamp(at / SECOND, UTC):%Y-%m-%d %H:%M} {s}" for at, s in held]
    return ["\n".join(lines) or "Nothing is held about you here."]


_ERASING = "Your words, and all drawn from them, are being erased."


@_command("memory forget", "Erase all that is held about you, in every server.")
async def _forget(request: Request) -> list[str]:
    await forget_person(request.backend, request.caller.user)
    return [_ERASING]


@_command("memory optout", "Erase it all, and never be read or answered again.")
async def _opt_out(request: Request) -> list[str]:
    request.opt_out(request.caller.user)
    await forget_person(request.backend, request.caller.user, for_good=True)
    return [f"{_ERASING} From now on your messages are not read."]
