"""“It ignored my message”: the queries of `chat find` and `chat why`, and of their page."""

from typing import NamedTuple

from quarkmind.model.chat.access import may_use, why_not_allowed
from quarkmind.model.chat.events import Place
from quarkmind.model.errors import InputError
from quarkmind.operators.chat.history.tables import Channel
from quarkmind.operators.chat.membership import Membership
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat import lookups
from quarkmind.services.chat.explain import Step, explain, link_parts, message_id
from quarkmind.services.chat.messages import Said, Wanted, look_up, search
from quarkmind.services.chat.verdicts import Verdict, verdicts_on

NEVER_RECORDED = (
    "Nothing is recorded of a message that comes while the bot is down, whose author has opted out "
    "or was forgotten, or that mentions no character in a channel that is not allowed."
)


class Case(NamedTuple):
    said: Said
    verdicts: list[Verdict]
    steps: tuple[Step, ...] = ()


class NoRecord(InputError):
    def __init__(self, message: str, cause: str) -> None:
        super().__init__(f"message {message[:100]}", cause)
        self.cause = cause


async def find(backend: Backend, wanted: Wanted, key: str | None, limit: int) -> list[Case]:
    """The newest first, without their steps."""
    found = await search(backend, wanted, key, limit)
    return list(map(Case, found, await verdicts_on(backend, found)))


async def why(backend: Backend, id_or_link: str, key: str | None = None) -> list[Case]:
    """One for each server or rehearsal that has the message. Raises `NoRecord` if none has."""
    message = message_id(id_or_link)
    found = await look_up(backend, message, key)
    steps = await explain(backend, message, key)
    for step in steps:  # a topic can lose the message before it loses what came of it
        if all(said.key != step.key for said in found):
            found.append(Said(step.key, message, step.at, Place(id=step.channel), "", "", None))
    if not found:
        raise NoRecord(message, await _why_unknown(backend, id_or_link))
    return [
        Case(said, verdicts, tuple(step for step in steps if step.key == said.key))
        for said, verdicts in zip(found, await verdicts_on(backend, found), strict=True)
    ]


async def _why_unknown(backend: Backend, id_or_link: str) -> str:
    """A link names its channel, which may be one that no character reads."""
    causes = []
    if len(parts := link_parts(id_or_link)) >= 3:
        server, channel = parts[-3:-1]
        row = await backend.row(lookups.HISTORY.channels, server, channel)
        members = [member for member in await lookups.members(backend, server) if member.present]
        causes = [cause for member in members if (cause := _against(member, channel, row))]
    return " ".join(causes) or f"It has no record of it. {NEVER_RECORDED} Old records expire."


def _against(member: Membership, channel: str, row: Channel | None) -> str | None:
    character = member.character
    if row:
        if may_use(character, row.place):
            return None
        return f"{member.key} may not use that channel: {why_not_allowed(character, row.place)}."
    if channel in character.never_in:
        return f"{member.key} may not use that channel: it is listed in never_in in its file."
    if channel in character.channels or not (character.channels or character.never_in):
        return None
    rules = {"allows only": character.channels, "rules out": character.never_in}
    listed = " and ".join(f"{rule} {', '.join(names)}" for rule, names in rules.items() if names)
    return f"{member.key} has read nothing in that channel. Its file {listed}."
