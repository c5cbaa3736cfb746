"""The answer to /status: whether a character answers in a server and, if not, why."""

from datetime import UTC, datetime

from quarkmind.model.character import Character
from quarkmind.model.chat import markup
from quarkmind.model.chat.events import Undelivered
from quarkmind.model.record import DAY, SECOND
from quarkmind.model.spend import LAST_CALLS
from quarkmind.model.wording import ago
from quarkmind.operators.chat.membership import Membership, Restriction, restriction_name
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat import lookups
from quarkmind.wall_clock import wall_clock

_STATES = {"shadow": "a shadow: it decides, and posts nothing"}


async def describe_status(
    backend: Backend, key: str, channel: str, character: Character, undelivered: Undelivered | None
) -> list[str]:
    """`undelivered` is the server's last action, if the platform did not take it."""
    now = wall_clock()
    standing = await lookups.standing(backend, key, character.key, now)
    member = await backend.row(lookups.MEMBERS, key, character.key)
    if member is None:
        return [f"{character.name} is connected, but no chat processor has taken up this server."]
    state: str = "muted" if restriction_name("server") in member.restrictions else member.mode
    state = "paused" if member.paused else _STATES.get(state, state)
    lines = [f"{character.name} is {state}.", await model_status(backend, character.key, now)]
    if undelivered and now - undelivered.at < DAY:
        when = datetime.fromtimestamp(undelivered.at / SECOND, UTC)
        lines.append(
            f"Posting: its last action, in {markup.channel(undelivered.channel)}, "
            f"FAILED at {when:%H:%M} UTC: {undelivered.reason}."
        )
    if standing:
        needs = ", ".join(f"{need} {level:.0f}" for need, level in standing.levels.items())
        lines.append(f"Needs: {needs}.")
    lines += [await describe_spend(backend, character), await _reach(backend, member, channel)]
    staff = markup.channel(member.staff_channel) if member.staff_channel else "none"
    lines.append(f"Staff channel: {staff}.")
    restrictions = "\n".join(map(describe_restriction, member.restrictions.values()))
    return ["\n".join(lines), *filter(None, [restrictions])]


async def _reach(backend: Backend, member: Membership, channel: str) -> str:
    audiences = await lookups.audiences(backend, member.server)
    known = {one.channel for one in audiences.of(member.character)}
    places = audiences.showable_at(member.character, channel).places
    if channel not in places:
        return "Here some may not read the history, so it draws on no earlier talk of this channel."
    return (
        f"Here it draws on {len(known.intersection(places))} of its {len(known)} channels: those "
        "that everybody who can see this one can read."
    )


async def describe_spend(backend: Backend, character: Character) -> str:
    spent, budget = await lookups.spent_today(backend, character.key), character.budget
    renews = markup.moment((wall_clock() // DAY + 1) * DAY)
    return (
        f"Today, in all servers: ${spent.dollars:.2f} of ${budget.dollars:.2f}, "
        f"{spent.tokens:,} of {budget.tokens:,} tokens. The budget renews at {renews}."
    )


def describe_restriction(one: Restriction) -> str:
    what = {
        "server": "Muted in the whole server",
        "channel": f"Muted in {markup.channel(one.target)}",
        "person": f"Ignoring {markup.person(one.target)}",
    }[one.scope]
    until = markup.moment(one.until) if one.until else "further notice"
    return f"{what} until {until}, set by {markup.person(one.by)}."


async def model_status(backend: Backend, account: str, now: int) -> str:
    """One line. A failure is still named for a day after the model has recovered."""
    answer, failed = [await backend.row(LAST_CALLS, account, one) for one in ("answer", "failure")]
    answered = f"{answer.model} last answered {ago(now - answer.at)}." if answer else ""
    if not (failed and failed.failure):
        return f"Model: {answered or 'none has been called yet.'}"
    why = f"{ago(now - failed.at)}: {failed.failure.detail}."
    if answer and answer.at >= failed.at:
        earlier = f" The last failure was {why}" if now - failed.at < DAY else ""
        return f"Model: {answered}{earlier}"
    outcome = "gave up on a request" if failed.final else "put off a request, to try again,"
    return f"Model: FAILING. It {outcome} {why} {answered}".rstrip()
