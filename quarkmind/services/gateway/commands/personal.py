"""The commands that anyone may give, about themselves."""

from datetime import UTC, datetime

from quarkmind.model.record import FOREVER, SECOND
from quarkmind.services.chat.catchup import catch_up
from quarkmind.services.chat.forgetting import forget_person, held_about
from quarkmind.services.gateway.commands.request import Commands, Request

COMMANDS = Commands()

_ERASING = "Your words, and all drawn from them, are being erased."


@COMMANDS.add("catchup", "What you missed, in the channels that you can see.")
async def _catch_up(request: Request) -> list[str]:
    caller, character = request.caller, request.character.key
    blocks = await catch_up(request.backend, caller.key, character, caller.user, caller.readable)
    return blocks or ["It has seen nothing that you missed."]


@COMMANDS.add("memory show", "See what is held about you here.")
async def _show(request: Request) -> list[str]:
    caller = request.caller
    held = await held_about(request.backend, caller.key, caller.user, caller.readable)
    lines = [
        text
        if at == FOREVER
        else f"{datetime.fromtimestamp(at / SECOND, UTC):%Y-%m-%d %H:%M} {text}"
        for at, text in held
    ]
    if (member := await request.member()) and member.blocks(caller.user):
        lines.append("A moderator has told it to ignore you in this server, and in DMs.")
    return ["\n".join(lines) or "Nothing is held about you here."]


@COMMANDS.add("memory forget", "Erase all that is held about you, in every server.")
async def _forget(request: Request) -> list[str]:
    await forget_person(request.backend, request.caller.user)
    return [_ERASING]


@COMMANDS.add("memory optout", "Erase it all, and never be read or answered again.")
async def _opt_out(request: Request) -> list[str]:
    request.opt_out(request.caller.user)
    await forget_person(request.backend, request.caller.user, for_good=True)
    return [f"{_ERASING} From now on your messages are not read."]
