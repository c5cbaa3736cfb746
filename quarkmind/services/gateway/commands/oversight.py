"""Moderators' commands that show how a character is doing, and why."""

from quarkmind.model.chat import markup
from quarkmind.model.chat.moderation import SetStaffChannel
from quarkmind.model.chat.platform import Argument
from quarkmind.operators.chat.moderation.restrictions import CommandLog, ModerationTables
from quarkmind.services.chat.links import message_id
from quarkmind.services.gateway.commands.request import Commands, Request
from quarkmind.services.gateway.status import describe_spend, describe_status
from quarkmind.services.gateway.why import describe_path
from quarkmind.streams.chat import CHAT

COMMANDS = Commands()

_LOG_LINES = 20


@COMMANDS.add(
    "status", "Whether it is answering, and its mutes and blocks.", rank="channel", read_only=True
)
async def _status(request: Request) -> list[str]:
    key, character = request.caller.key, request.character
    return await describe_status(
        request.backend, key, request.caller.channel, character, request.undelivered
    )


@COMMANDS.add("spend", "What its model has cost today.", rank="channel", read_only=True)
async def _spend(request: Request) -> list[str]:
    return [await describe_spend(request.backend, request.character)]


@COMMANDS.add(
    "why",
    "Why it answered a message, or did not.",
    Argument("message", "The message's id or link."),
    rank="channel",
    read_only=True,
    menu="Why it spoke or not",
)
async def _why(request: Request) -> list[str]:
    message = message_id(request.arguments["message"])
    return [await describe_path(request.backend, request.character, request.caller, message)]


@COMMANDS.add(
    "log",
    "Who has lately changed what.",
    Argument("person", "Only this moderator's.", "person", required=False),
    rank="server",
    read_only=True,
)
async def _log(request: Request) -> list[str]:
    place = CHAT.declared(ModerationTables).commands, request.caller.key, request.character.key
    log = await request.backend.row(*place) or CommandLog()
    wanted = request.arguments.get("person")
    lines = [
        f"{markup.moment(one.at)} {markup.person(one.by)} in {markup.channel(one.channel)}: "
        f"/{one.command} {one.detail}".rstrip()
        for one in log.commands
        if wanted in (None, one.by)
    ]
    return ["\n".join(lines[-_LOG_LINES:]) or "No such change is in the log."]


@COMMANDS.add("alerts here", "Have it report its troubles in this channel.", rank="server")
async def _alerts_here(request: Request) -> list[str]:
    request.order(SetStaffChannel, channel=request.caller.channel)
    return [
        f"{request.character.name} will post a first notice here now, for everyone in the channel "
        "to see. If none comes, /status says why."
    ]


@COMMANDS.add("alerts off", "Stop the reports of its troubles.", rank="server")
async def _alerts_off(request: Request) -> list[str]:
    request.order(SetStaffChannel, channel=None)
    return ["There is no staff channel now."]
