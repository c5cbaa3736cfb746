"""The answer to /why. It quotes no message and no prompt, which may draw on other channels."""

from quarkmind.model.character import Character
from quarkmind.model.chat import topics
from quarkmind.model.chat.action_kinds import ACTION_KINDS
from quarkmind.model.chat.decisions import Action
from quarkmind.model.chat.platform import Caller
from quarkmind.model.record import MINUTE
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat import lookups
from quarkmind.services.chat.inquiry import NoRecord, why

_NO_RECORD = (
    "It has no record of that message in a channel that you can read. It does not read channels "
    "that are off its allow-list or where it cannot post, or people who have opted out. Records "
    "are kept for about a week."
)
_URGES = {"social": "for company", "curiosity": "for something new", "expression": "to speak"}


async def describe_path(
    backend: Backend, character: Character, caller: Caller, message: str
) -> str:
    readable, lines = {caller.channel, *caller.readable}, []
    if action := await _behind_post(backend, character, caller.key, message):
        if action.channel not in readable:
            return _NO_RECORD
        if action.need:
            return (
                f"Nobody asked. Its need {_URGES[action.need]} was urgent, and its limits on "
                "unprompted posts allowed one."
            )
        if not action.asked:
            return "That is a notice that it was set to give. No model wrote it."
        message = action.target if action.target in action.asked else action.asked[-1]
        lines.append(f"That is its answer to message {message}, which went this way:")
    try:
        (case,) = await why(backend, message, caller.key)
    except NoRecord:
        return _NO_RECORD
    steps = [f"{x.stage}: {x.summary}" for x in case.steps if x.character == character.key]
    steps += [f"{x.outcome}: {x.cause}" for x in case.verdicts if x.character == character.key]
    return "\n".join(lines + steps) if steps and case.said.place.id in readable else _NO_RECORD


async def _behind_post(
    backend: Backend, character: Character, key: str, message: str
) -> Action | None:
    """The action that one of its own recent posts came from."""
    member = await backend.row(lookups.MEMBERS, key, character.key)
    wanted = f'"{message}"'.encode(errors="replace")
    rows = lookups.history_lines(backend, key, where=lambda row: wanted in row.payload)
    lines = {row.name: row.value async for row in rows if row.value.id == message}
    if not (member and lines):
        return None
    channel, post = lines.popitem()
    if post.author != member.user:
        return None

    def fit(action: Action) -> tuple[bool, bool, int]:
        return post.reply_to == action.target, post.text in action.text, -abs(post.at - action.at)

    entries = backend.read([topics.ACTIONS.name], key=key)
    candidates = [
        action
        async for entry in entries
        if (action := Action.from_json(entry.payload)).character == character.key
        and action.channel == channel
        and ACTION_KINDS[action.kind].posts
        and action.at - MINUTE <= post.at <= (action.expires or action.at) + MINUTE
    ]
    return max(candidates, key=fit, default=None)
