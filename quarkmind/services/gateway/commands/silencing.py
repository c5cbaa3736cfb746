"""Moderators' commands that keep a character quiet."""

import re

from quarkmind.model.chat import markup
from quarkmind.model.chat.moderation import MOST_RESTRICTIONS, Restrict, Scope
from quarkmind.model.chat.platform import Argument
from quarkmind.model.record import DAY, HOUR, MINUTE, SECOND
from quarkmind.operators.chat.membership import restriction_name
from quarkmind.services.gateway.commands.request import Commands, Rejected, Request
from quarkmind.services.gateway.status import describe_restriction
from quarkmind.wall_clock import wall_clock

LONGEST = 365 * DAY
_UNITS = {
    spelling: length
    for length, spellings in (
        (SECOND, "s sec secs second seconds"),
        (MINUTE, "m min mins minute minutes"),
        (HOUR, "h hr hrs hour hours"),
        (DAY, "d day days"),
        (7 * DAY, "w week weeks"),
    )
    for spelling in spellings.split()
}
_PART = re.compile(r"(\d{1,9}(?:\.\d{1,3})?) *([a-z]+)(?:[ ,]+(?:and )?)?")

COMMANDS = Commands()

_DURATION = Argument(
    "duration", "Such as 30m, 2h or 7d. By default, until further notice.", "duration", False
)
_CHANNEL = Argument("channel", "By default, this one.", "channel", required=False)
_PERSON = Argument("person", "Who.", "person")


def read_duration(text: str) -> int | None:
    """In milliseconds. None if it is left out, which means until further notice."""
    text = text.strip().lower()
    if not text:
        return None
    parts = _PART.findall(text)
    if _PART.sub("", text) or any(unit not in _UNITS for _, unit in parts):
        raise Rejected(
            "Nothing has changed. Give the duration with its unit, such as 30m, 2h, 1h30m or "
            "7 days, or leave it out for until further notice."
        )
    length = round(sum(float(count) * _UNITS[unit] for count, unit in parts))
    if not SECOND <= length <= LONGEST:
        raise Rejected("Nothing has changed. A duration is from 1 second to 365 days.")
    return length


@COMMANDS.add("pause", "Silence it in this server, and in DMs with its members.", rank="channel")
async def _pause(request: Request) -> list[str]:
    request.set_paused(request.caller.key, True)
    return ["Paused here, and in DMs with this server's members, until /resume."]


@COMMANDS.add("resume", "End a pause.", rank="channel")
async def _resume(request: Request) -> list[str]:
    request.set_paused(request.caller.key, False)
    return ["Resumed."]


@COMMANDS.add(
    "mute channel", "Silence it in a channel and its threads.", _DURATION, _CHANNEL, rank="channel"
)
async def _mute_channel(request: Request) -> list[str]:
    channel = _channel(request)
    lasting = await _impose(request, "channel", channel, "/unmute channel")
    return [f"{request.character.name} is muted in {markup.channel(channel)} {lasting}."]


@COMMANDS.add("mute server", "Silence it in the whole server.", _DURATION, rank="server")
async def _mute_server(request: Request) -> list[str]:
    lasting = await _impose(request, "server", "", "/unmute server")
    return [f"{request.character.name} is muted in the whole server {lasting}."]


@COMMANDS.add("unmute channel", "End a channel's mute.", _CHANNEL, rank="channel")
async def _unmute_channel(request: Request) -> list[str]:
    channel = _channel(request)
    return await _lift(request, "channel", channel, f"mute of {markup.channel(channel)}")


@COMMANDS.add("unmute server", "End the mute of the whole server.", rank="server")
async def _unmute_server(request: Request) -> list[str]:
    return await _lift(request, "server", "", "mute of the whole server")


@COMMANDS.add(
    "block", "Have it ignore someone here, and in DMs.", _PERSON, _DURATION, rank="server"
)
async def _block(request: Request) -> list[str]:
    person = request.arguments["person"]
    lasting = await _impose(request, "person", person, "/unblock")
    return [
        f"{request.character.name} ignores {markup.person(person)} in this server and in DMs "
        f"{lasting}. "
        "To see what it already remembers of theirs, use /memories list."
    ]


@COMMANDS.add("unblock", "Have it listen to someone again.", _PERSON, rank="server")
async def _unblock(request: Request) -> list[str]:
    person = request.arguments["person"]
    return await _lift(request, "person", person, f"block of {markup.person(person)}")


def _channel(request: Request) -> str:
    channel = request.arguments.get("channel") or request.caller.channel
    if channel != request.caller.channel:
        request.require("server")
    return channel


async def _impose(request: Request, scope: Scope, target: str, undo: str) -> str:
    """Returns how long it lasts, in words."""
    length = read_duration(request.arguments.get("duration", ""))
    if scope != "server" and (member := await request.member()):
        others = member.restrictions.keys() - {restriction_name(scope, target)}
        if len(others) >= MOST_RESTRICTIONS:
            raise Rejected(f"There are {MOST_RESTRICTIONS} mutes and blocks already. End some.")
    request.order(Restrict, scope=scope, target=target, length=length)
    return f"until {markup.moment(wall_clock() + length) if length else undo}"


async def _lift(request: Request, scope: Scope, target: str, what: str) -> list[str]:
    member = await request.member()
    # Sent even if none is stored, since the order that imposed it may be still on its way.
    request.order(Restrict, scope=scope, target=target, lift=True)
    standing = dict(member.restrictions) if member else {}
    found = standing.pop(restriction_name(scope, target), None)
    lines = [f"The {what} has ended." if found else f"There was no {what}."]
    if scope != "person":
        mutes = [describe_restriction(one) for one in standing.values() if one.scope != "person"]
        lines += ["Paused, until /resume."] * bool(member and member.paused) + mutes
        lines[1:1] = ["Still in force:"] * (len(lines) > 1)
    return ["\n".join(lines)]
