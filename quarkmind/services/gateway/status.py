"""The answer to /status: whether a character answers in a server and, if not, why."""

from datetime import UTC, datetime

from quarkmind.model.character import Character
from quarkmind.model.chat.events import Undelivered
from quarkmind.model.chat.tables import Membership
from quarkmind.model.record import DAY, SECOND
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat import lookups
from quarkmind.services.chat.model_status import model_status
from quarkmind.wall_clock import wall_clock

_STATES = {"shadow": "a shadow: it decides, and posts nothing"}


async def describe_status(
    backend: Backend, key: str, character: Character, undelivered: Undelivered | None
) -> str:
    """`undelivered` is the server's last action, if the platform did not take it."""
    now = wall_clock()
    standing = await lookups.standing(backend, key, character.key, now)
    member = await lookups.row(backend, Membership, "chat.seats", key, character.key)
    if member is None:
        return f"{character.name} is connected, but no chat processor has taken up this server."
    state = "paused" if member.paused else _STATES.get(member.mode, member.mode)
    lines = [f"{character.name} is {state}.", await model_status(backend, character.key, now)]
    if undelivered and now - undelivered.at < DAY:
        when = datetime.fromtimestamp(undelivered.at / SECOND, UTC)
        lines.append(
            f"Posting: its last action here FAILED at {when:%H:%M} UTC: {undelivered.reason}."
        )
    if standing:
        needs = ", ".join(f"{need} {level:.0f}" for need, level in standing.levels.items())
        lines.append(f"Needs: {needs}.")
    spent, budget = await lookups.spent_today(backend, character.key), character.budget
    lines.append(
        f"Today, in all servers: ${spent.dollars:.2f} of ${budget.dollars:.2f}, "
        f"{spent.tokens:,} of {budget.tokens:,} tokens."
    )
    return "\n".join(lines)
