"""“It ignored my message”: the queries of `chat find` and `chat why`, and of their page."""

from typing import NamedTuple

from quarkmind.model.chat.access import lists, may_use, why_not_allowed
from quarkmind.model.chat.events import Place
from quarkmind.model.errors import InputError
from quarkmind.operators.chat.membership import Membership
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat import lookups
from quarkmind.services.chat.explain import Step, explain
from quarkmind.services.chat.links import Link, link_in, message_id
from quarkmind.services.chat.messages import Said, Wanted, look_up, search
from quarkmind.services.chat.verdicts import Verdict, verdicts_on

NEVER_RECORDED = (
    "Nothing is recorded of a message that comes while the bot is down, whose author has opted out "
    "or was forgotten, or that mentions no character in a channel that is not allowed or where "
    "it cannot post. Of a mention there, only the author is kept: search by person."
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
    if link := link_in(wanted.words):
        found = [*await look_up(backend, link.message, key), *found][:limit]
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
        raise NoRecord(message, await _why_unknown(backend, link_in(id_or_link)))
    return [
        Case(said, verdicts, tuple(step for step in steps if step.key == said.key))
        for said, verdicts in zip(found, await verdicts_on(backend, found), strict=True)
    ]


async def _why_unknown(backend: Backend, link: Link | None) -> str:
    """A link names its channel, which may be one that no character reads."""
    causes = []
    if link:
        row = await backend.row(lookups.HISTORY.channels, link.key, link.channel)
        place = await lookups.place(backend, link.key, Place(id=link.channel))
        members = [member for member in await lookups.members(backend, link.key) if member.present]
        causes = [cause for member in members if (cause := _against(member, place, bool(row)))]
    return " ".join(causes) or f"It has no record of it. {NEVER_RECORDED} Old records expire."


def _against(member: Membership, place: Place, was_read: bool) -> str | None:
    """A rule that names channels is blamed only if this one's name is known."""
    character, unread = member.character, f"{member.key} has read nothing in that channel"
    if was_read:
        if may_use(character, place):
            return None
        return f"{member.key} may not use that channel: {why_not_allowed(character, place)}."
    if lists(character.never_in, place):
        return f"{unread}: its file rules out {place.name or place.id}, in never_in."
    if place.name and not may_use(character, place):
        return f"{unread}: its file allows only {', '.join(character.channels)}."
    if place.name:
        return f"{unread}, though its file allows it. Check that it has Send Messages there."
    return f"{unread}. It is a thread, or the bot cannot view it."
