"""Checks a command's permission, runs it, and records who gave it."""

import logging

from quarkmind.model.chat import markup
from quarkmind.model.chat.moderation import CommandGiven
from quarkmind.model.chat.platform import Command
from quarkmind.services.chat.lookups import with_archived_threads
from quarkmind.services.gateway.commands import (
    answers,
    memories,
    oversight,
    personal,
    reminders,
    silencing,
)
from quarkmind.services.gateway.commands.request import Forbidden, Rejected, Request

log = logging.getLogger(__name__)

COMMANDS = silencing.COMMANDS | oversight.COMMANDS | memories.COMMANDS | personal.COMMANDS
COMMANDS |= reminders.COMMANDS | answers.COMMANDS
_LOGGED = {"channel": markup.channel, "person": markup.person, "number": str, "duration": str}


async def answer(name: str, request: Request) -> list[str]:
    if name not in COMMANDS:
        return [f"The commands are: {', '.join(COMMANDS)}."]
    command, handle = COMMANDS[name]
    try:
        request.require(command.rank)
        for argument in command.arguments:
            if argument.required and not request.arguments.get(argument.name, "").strip():
                raise Rejected(f"Give it the {argument.name}. {argument.description}")
        blocks = await handle(await _with_all_they_can_read(request, command))
    except Forbidden as refusal:
        request.order(CommandGiven, channel=request.caller.channel, command=name, allowed=False)
        return [str(refusal)]
    except Rejected as refusal:
        return [str(refusal)]
    except Exception:
        log.exception("a command failed", extra={"command": name})
        return ["That did not work. The bot's owner can see why in its log."]
    if command.rank != "anyone":
        detail = " ".join(
            _LOGGED[argument.kind](value)
            for argument in command.arguments
            if argument.kind in _LOGGED and (value := request.arguments.get(argument.name))
        )
        request.order(
            CommandGiven,
            channel=request.caller.channel,
            command=name,
            detail=detail,
            read_only=command.read_only,
        )
    return blocks


async def _with_all_they_can_read(request: Request, command: Command) -> Request:
    if (
        command.name in silencing.COMMANDS
    ):  # they show no words, and /pause must work with the store down
        return request
    caller = request.caller
    readable = await with_archived_threads(request.backend, caller.key, caller.readable)
    return request._replace(caller=caller._replace(readable=readable))
