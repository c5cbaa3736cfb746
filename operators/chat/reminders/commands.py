"""Reads what is asked about reminders: in a message, with no model, or in a tool call."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from quarkmind.model.chat.content import own_words
from quarkmind.model.chat.decisions import Intent, ReminderRequest
from quarkmind.operators.chat.reminders.phrases import UnclearTime, leading_time
from quarkmind.operators.chat.reminders.splitting import split_time, trailing_time
from quarkmind.operators.chat.reminders.times import resolve
from quarkmind.operators.mind.deciding.tables import do_nothing
from quarkmind.operators.mind.tools.built_in import Context, Result, Tool

_LONGEST_READ = 2000
_SIGN_OFF = 40  # characters; searching a whole message for one would take quadratic time
_COURTESY = (
    r"hey|hi|hello|yo|ok|okay|oh|and|also|so|please|pls|plz|(?:can|could|would|will) (?:yo)?u"
)
_THANKS = re.compile(r"(?:[ ,.!?]+(?:please|pls|plz|thanks|thank you|thx|ty))*[ ,.!?]*$", re.I)
_SET = re.compile(r"\b(?:remind me|set (?:me )?(?:a )?reminder(?: for me)?(?: for)?)\b[:,]?", re.I)
_LIST = re.compile(
    r"(?:(?:list|show)(?: me)? |what are |what |do i have )?(?:all |any )?(?:my )?reminders"
    r"(?: do i have| list)?",
    re.I,
)
_CANCEL = re.compile(
    r"(?:cancel|delete|remove|clear) (?:(all)(?: of)? )?(?:my |the |that )?(last )?reminder(s)?"
    r"(?: (?:number |#)?(\d{1,4}))?",
    re.I,
)
# "Remind me what we said on Monday" asks for an answer now.
_A_QUESTION = re.compile(r"(?:again|what|how|who|whose|why|where|which|when|whether|if)\b", re.I)

_NO_TIME = "I need the time in the same message."


class ListAll(NamedTuple):
    pass


class Cancel(NamedTuple):
    which: str
    """A number, `all`, `last`, or nothing."""


class Unclear(NamedTuple):
    problem: str


Command: TypeAlias = ReminderRequest | ListAll | Cancel | Unclear


def read_command(text: str, names: Sequence[str], now: int, zone: str) -> Command | None:
    """None for a message that is about something else. `names` are the character's."""
    if "remind" not in text.lower():
        return None
    text = _bare(" ".join(own_words(text)[:_LONGEST_READ].replace("’", "'").split()), names)
    if _LIST.fullmatch(text):
        return ListAll()
    if cancel := _CANCEL.fullmatch(text):
        return Cancel(cancel[4] or ("all" if cancel[1] or cancel[3] else (cancel[2] or "").strip()))
    if not (verb := _SET.search(text)):
        return None
    opening, request = text[: verb.start()].strip(), text[verb.end() :].strip()
    opens_with_time = not _bare(leading_time(opening)[1] + " ", names)
    # "You remind me of Friday", and "remind me of the rules for Friday".
    recalls = request.lower().startswith("of ") and "span" not in trailing_time(request)[0]
    if not (opens_with_time or opening[-1] in ".,;!?-") or recalls or _A_QUESTION.match(request):
        return None
    try:
        phrase, about = split_time(opening, request, opens_with_time)
        if not phrase:
            meant = about.lower().startswith("to ") or verb[0].lower().startswith("set")
            return Unclear(_NO_TIME) if meant else None
        due, zone = resolve(phrase, now, zone)
    except UnclearTime as problem:
        return Unclear(str(problem))
    return ReminderRequest(
        due=due, zone=zone, text=re.sub(r"(?i)^(?:to|that|about|of) ", "", about)
    )


def _bare(text: str, names: Sequence[str]) -> str:
    """Without the greeting, the character's name and the thanks."""
    name = "|".join(f"@?{re.escape(one)}" for one in sorted(names, key=len, reverse=True)) or "@"
    text = re.sub(rf"(?i)^[ ,]*(?:(?:{name}|@\S+|<@!?\d+>|{_COURTESY})[ ,:!]+)*", "", text)
    text = re.sub(rf"(?i)(?:, ?| (?=@))(?:{name})[ .!?]*$", "", text)
    return text[:-_SIGN_OFF] + _THANKS.sub("", text[-_SIGN_OFF:])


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
