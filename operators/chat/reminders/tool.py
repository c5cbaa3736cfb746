"""Sets a reminder. Chat checks the limits and confirms it, so the call ends the decision."""

from collections.abc import Mapping

from quarkmind.model.chat.decisions import Intent, ReminderRequest
from quarkmind.operators.chat.reminders.times import UnclearTime, leading_time, resolve
from quarkmind.operators.mind.deciding.tables import do_nothing
from quarkmind.operators.mind.tools.built_in import Context, Result, Tool

_WHEN = 'in English, such as "in 20 minutes", "tomorrow at 9am" or "2030-05-17 18:00 Asia/Tokyo"'


def _set(context: Context, arguments: Mapping[str, str]) -> Result | Intent:
    phrase, rest = leading_time(arguments["when"])
    if not phrase or rest.strip(" ."):
        return Result(f"No reminder was set. Give the time {_WHEN}.", failed=True)
    try:
        due, zone = resolve(phrase, context.seen.at, context.seen.timezone)
    except UnclearTime as problem:
        return Result(f"No reminder was set. {problem}", failed=True)
    asked = ReminderRequest(due=due, zone=zone, text=" ".join(arguments["text"].split()))
    seen = context.seen
    return do_nothing(seen).but(kind="reply", target=seen.asked[-1], reminder=asked)


SET_REMINDER = Tool(
    "Remind the person who asks, once, at a later time. They are told for you.",
    {"when": _WHEN, "text": "what to remind them of"},
    _set,
    lambda character, one_person: one_person and character.reminders.per_person > 0,
)
