"""Settings that a description states outright, such as "only in #general".

Patterns find them, with or without a model, so that no limit rests on a model's care.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from zoneinfo import available_timezones

from quarkmind.model.character import Character

_CHANNEL = re.compile(r"""(?<![\w#])#(?!\d{1,4}(?![\w-]))([^\s#,.;:!?()/"'“”’`*<>]{1,80})""")
_ROLE = re.compile(r"(?<!\w)@(?!everyone\b|here\b)([\w-]{1,80})")
_SPELLED_OUT = re.compile(r"\b(in|to|of|from) the #?([\w-]+) channel\b", re.IGNORECASE)
# A comma or "and" ends a clause, unless a list of channels or roles goes on after it.
_CLAUSE_END = re.compile(
    r"([.!?;](?:\s|$)|\n|\s[-–—]\s|[()]|\b(?:but|who|that)\b"
    r"|(?:,|\band\b)(?!\s*(?:and |or )?(?:in )?[#@]|\s*(?:except|unless)\b))",
    re.IGNORECASE,
)
_OPENING_PLACE = re.compile(r"((?:^|[.!?;]\s)in #[\w-]+),", re.IGNORECASE)
_NO = r"(?:\b(?:no|not|never|nor|ignores?|avoids?|without|refuses?)\b|n['’]t\b)"
_HOUR = r"(midnight|noon|\d{1,2}(?::\d\d)?\s*(?:[ap]m)?)"
_SPEAK = r"(?:speak|talk|post|answer|repl|respond|chat|write|work|hang|appear|active|allowed)\w*"
_IN = rf"(?: (?:be|is|ever|to|use\w*|up|out|people|anyone|messages|{_SPEAK}))*(?: (?:in|on|to))? #"


def _cue(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_DENIES = _cue(rf"(?:{_NO}|\b(?:except|out of|away from|other than|apart from)){_IN}")
_NOWHERE_ELSE = _cue(
    rf"(?:{_NO}(?: {_SPEAK})?(?: anywhere)?|\bnowhere),? (?:except|outside(?: of)?|other than){_IN}"
)
_ONLY = _cue(
    r"\b(?:only(?: helps?| answers? questions)?|just|solely|exclusively|stays?"
    rf"|(?:keep|stick|limit|restrict|confine)\w*(?: \w+)? to){_IN}|#\S+ only\s*$"
)
_ONLY_ROLES = _cue(rf"\bonly(?: (?:to|the|for|with|{_SPEAK}))* @")
_ALSO = _cue(rf"\balso{_IN}|#[\w-]+ (?:too|as well)\b")
_USES = {
    "help_in": _cue(
        r"\b(?:help\w*( out| people)?|(runs? (the|a) )?help desk|answers? (\w+ )?questions) in #"
    ),
    "learn_from": _cue(r"\b(?:learn|remember)\w*( \w+){0,3} (?:from|in) #"),
    "knowledge_channels": _cue(r"\b(?:knows?|reads?|answers?( \w+)? from)( \w+){0,3} #"),
}
_CALLS = _cue(rf"\b(?:pings?|calls?|hands? over to) {_ROLE.pattern}")
_NO_DMS = _cue(
    rf"{_NO}(?: (?:in|to|any|use|take|accept|allow|{_SPEAK}|#\S+ or))*"
    r" (?:dms?|(?:direct|private) messages?)\b"
)
_ASKED = r"(?: \S+){0,2} (?:spoken to|asked|addressed|mentioned|pinged|tagged)\b"
_ONLY_ASKED = _cue(
    rf"(?:\bonly {_SPEAK}(?: up)?|{_SPEAK}(?: up)? only) (?:when|if){_ASKED}"
    rf"|{_NO} {_SPEAK}(?: up)?,? (?:unprompted|unasked|first|unless{_ASKED})|\bno unprompted\b"
)
_QUIET = _cue(
    rf"(?:\b(?:quiet|silent|asleep|sleeps?)\b|{_NO} {_SPEAK})\D{{0,20}}?"
    rf"{_HOUR}\s*(?:-|–|to|until)\s*{_HOUR}"
)
_BETWEEN = _cue(rf"\bbetween {_HOUR} and (?={_HOUR})")
_DENIAL = _cue(rf"{_NO} $")
_DANGLING = _cue(r"(?:[\s,(–—-]|\b(?:and|but|who|that)\b){1,20}$")
_LONGEST_RULE = 500
_ZONE = re.compile(r"\b(?:Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific)/[\w/-]+")
_DOLLARS = _cue(r"(?:\$(\d+(?:\.\d+)?)|(\d+(?:\.\d+)?) dollars?) ?(?:a |per |each |/)day\b")
_LENGTH = _cue(r"\b(?:under|within|at most|up to|than|max\w*(?: of)?) (\d{2,4}) char")
_CUES = (
    _DENIES, _NOWHERE_ELSE, _ONLY, _ONLY_ROLES, _ALSO, *_USES.values(), _NO_DMS, _ONLY_ASKED,
    _QUIET, _ZONE, _DOLLARS, _LENGTH, _CALLS,
)  # fmt: skip
_FILLER = _cue(
    rf"(?:\b(?:it|s?he|they|should|must|may|can|will|is|be|do|does|please|at|most|in|{_SPEAK}"
    r"|everywhere|anywhere|(?:keep|stay|spend|cost)s?|messages|no|more|than"
    r"|never|not|under|up|to|a|with|budget|limit|cap|of|max\w*)\b|\W)*"
)


class Stated(NamedTuple):
    fields: dict[str, Any]
    """Of a character file."""
    wishes: list[str]
    """What is left of the description."""


def stated_limits(wishes: Sequence[str]) -> Stated:
    """Later wishes overrule earlier ones. Anything else said of a channel is a rule there."""
    fields: dict[str, Any] = {}
    rest = []
    for wish in wishes:
        parts, begun, kept = _clauses(wish), set[str](), ""
        for clause, end in zip(parts[::2], [*parts[1::2], ""], strict=True):
            settings, lists = [*_settings(clause)], [*_lists(clause, fields)]
            for field, value in settings:
                section, _, name = field.rpartition(".")
                (fields.setdefault(section, {}) if section else fields)[name] = value
            for field, names in lists:
                adds = field in begun or field == "never_in" or _ALSO.search(clause)
                _list(fields, field, names, bool(adds))
                begun.add(field)
            for channel in () if lists else _CHANNEL.findall(clause):
                manner = fields.setdefault("in_channel", {}).setdefault(channel, {"rules": []})
                manner["rules"].append(clause.strip()[:_LONGEST_RULE])
            if not (settings or lists):
                kept += clause + end
            elif not _FILLER.fullmatch(head := _before_cues(clause)):
                kept += head.rstrip() + " " * end[:1].isalpha() + end
            elif end.strip() in tuple(".!?;") and kept.strip():
                kept = _DANGLING.sub("", kept) + end
        rest.append(_DANGLING.sub("", kept).strip() if kept != wish else wish)
    if "help_in" not in fields:
        fields.pop("help_role", None)
    return Stated(fields, [*filter(None, rest)])


def with_limits(character: Character, fields: dict[str, Any]) -> Character:
    """Where it has an allow-list, the channels that it is to help in or read are added to it."""
    merged = character.model_dump()
    for name, value in fields.items():
        merged[name] = merged[name] | value if isinstance(value, dict) else value
    if merged["channels"]:
        needed = (name for field in ("channels", *_USES) for name in merged[field])
        merged["channels"] = [*dict.fromkeys(needed)]
    return Character.model_validate(merged)


def _clauses(wish: str) -> list[str]:
    """Each clause, with what ends it between it and the next."""
    wish = _SPELLED_OUT.sub(r"\1 #\2", _OPENING_PLACE.sub(r"\1", wish))
    return _CLAUSE_END.split(_BETWEEN.sub(r"from \1 to ", wish))


def _before_cues(clause: str) -> str:
    return clause[: min(found.start() for cue in _CUES if (found := cue.search(clause)))]


def _lists(clause: str, fields: dict[str, Any]) -> Iterator[tuple[str, list[str]]]:
    if _ONLY_ROLES.search(clause) and (roles := _ROLE.findall(clause)):
        yield "roles", roles
    cues = {"channels": _ONLY, **_USES}
    found = {field: cue.search(clause) for field, cue in cues.items()}
    if nowhere_else := _NOWHERE_ELSE.search(clause):
        found["channels"] = nowhere_else
    else:
        found["never_in"] = _DENIES.search(clause)
    if fields.get("channels") and not any(found.values()):
        found["channels"] = _ALSO.search(clause)
    for field, match in found.items():
        if match and not (field in _USES and _DENIAL.search(clause[: match.start()])):
            later = (m.start() for m in found.values() if m and m.start() >= match.end())
            if names := _CHANNEL.findall(clause[match.start() : min(later, default=None)]):
                yield field, names


def _list(fields: dict[str, Any], field: str, names: list[str], adds: bool) -> None:
    fields[field] = [*dict.fromkeys([*fields.get(field, []) * adds, *names])]
    if field != "never_in" and "never_in" in fields:
        fields["never_in"] = [name for name in fields["never_in"] if name not in names]


def _settings(clause: str) -> Iterator[tuple[str, object]]:
    if (found := _CALLS.search(clause)) and not _DENIAL.search(clause[: found.start()]):
        yield "help_role", found[1]
    if _NO_DMS.search(clause):
        yield "allow_dms", False
    if _ONLY_ASKED.search(clause):
        yield "restraint.unprompted", False
    if (found := _QUIET.search(clause)) and None not in (hours := [*map(_time, found.groups())]):
        yield "restraint.quiet_hours", f"{hours[0]}-{hours[1]}"
    if (found := _ZONE.search(clause)) and found[0] in available_timezones():
        yield "restraint.timezone", found[0]
    # A character who "earns $50 a day" gets no such budget.
    if (found := _DOLLARS.search(clause)) and _FILLER.fullmatch(clause[: found.start()]):
        yield "budget.dollars", float(found[1] or found[2])
    if found := _LENGTH.search(clause):
        yield "longest_post", min(max(int(found[1]), 20), 8000)


def _time(written: str) -> str | None:
    """None for a bare hour up to 12, which could be either of two."""
    text = {"midnight": "12am", "noon": "12pm"}.get(written.lower(), written.lower().strip())
    hour, minute, *_ = [*map(int, re.findall(r"\d+", text)), 0]
    if text.endswith("m"):
        hour = hour % 12 + 12 * text.endswith("pm")
    elif ":" not in text and hour <= 12:
        return None
    return f"{hour:02}:{minute:02}" if hour < 24 and minute < 60 else None
