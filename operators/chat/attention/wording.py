"""What a message's own words say to a character: its name, a whole question, or to be quiet."""

import re
from functools import lru_cache

from quarkmind.model.chat.content import own_words
from quarkmind.model.questions import asks, is_search_phrase
from quarkmind.model.words import contains_any, words

# Han, kana, Thai, Lao, Myanmar and Khmer have no spaces, and Korean joins particles to a name.
_UNSPACED = (
    r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    r"\uf900-\ufaff\uff66-\uff9f"
)
_SPACED_LETTER = rf"[^\W{_UNSPACED}]"
_NOT_SPEECH = re.compile(
    r"```.*?(?:```|$)|``.+?``|`[^`]+`"  # code
    r"|://\S+|(?<![a-z0-9_-])[a-z0-9_-]+(?:[.@][a-z0-9_-]+)+(?:/[!-~]*)?"  # links, files, mail
    r"|:[a-z0-9_]+:",  # custom emoji
    re.DOTALL,
)

_ENDS_ASKING = re.compile(r"\w\W*[?？؟]\W*$")
_TRAILS_OFF = re.compile(
    r"(?:[:,;(…-]|\.\.|\b(?:an?|the|my|and|but|or|so|if|because|to|of|with|when|like))$"
)
_PREAMBLE = re.compile(
    r"\b(?:(?:a|quick) question|ask (?:you )?something|help(?: me)?(?: with something)?)\W*$"
)
_MENTION = re.compile(r"@\w[\w.]*")
_SHORTEST, _SHORTEST_UNMARKED = 3, 5  # words, with a question mark and without
_ENDING = 200  # characters

_LONGEST_REBUFF = 120
_REBUFF = re.compile(
    r"(?<!n't )(?<!n’t )(?<!never )(?<!not )(?<!dont )(?<!to )"
    r"\b(?:shut (?:the \w+ )?up|stfu|bad bot|no(?: one|body) asked"
    r"|(?:you['’]re|you are) (?:so )?annoying"
    r"|c[aá]llate|cala a boca|tais-toi|ta gueule|halt die klappe"
    r"|stai zitt[oa]|заткнись|замолчи)\b"
    r"|闭嘴|閉嘴|别说了|黙れ|닥쳐"
    # These are also parts of ordinary questions, so they count only as a sentence of their own.
    r"|(?:^|[.,!?] )(?:@\w+ )?(?:(?:please|just|oh|can you|could you) )*"
    r"(?:shut it|sh?ush|be quiet|quiet|go away|leave us alone|sei still|うるさい|조용히 해"
    r"|stop(?: talking| posting| spamming| interrupting| it)?)"
    r"(?: (?:please|now|already|here|bot))*(?:[.,!?]|\W*$)"
)
_DISAPPROVAL = frozenset("👎🤫🤐🙄😒😠😡🤬🖕🔇🚫🛑")


def says_name(text: str, names: tuple[str, ...]) -> bool:
    """Whether the author says one of these case-folded names, outside links and code."""
    folded = text.casefold()
    if not contains_any(folded, names):
        return False

    def unless_a_name(found: re.Match[str]) -> str:
        return found[0] if found[0] in names else " "  # a name may look like a file's

    return bool(_any_of(names).search(_NOT_SPEECH.sub(unless_a_name, own_words(folded))))


def is_complete_question(text: str, names: tuple[str, ...] = ()) -> bool:
    """Whether it asks something, and is no greeting, no preamble and does not trail off."""
    said = own_words(text).casefold()
    said = _MENTION.sub("", _any_of(names).sub("", said) if names else said).rstrip("@ \n")
    if _TRAILS_OFF.search(ending := said[-_ENDING:]) or _PREAMBLE.search(ending):
        return False
    if _ENDS_ASKING.search(ending):
        return len(words(said)) >= _SHORTEST or is_search_phrase(said)
    return len(words(said)) >= _SHORTEST_UNMARKED and asks(said)


def is_disapproval(emoji: str) -> bool:
    return emoji[:1] in _DISAPPROVAL


def is_rebuff(text: str, names: tuple[str, ...] = ()) -> bool:
    """Whether a short message tells someone to be quiet."""
    if len(text) > _LONGEST_REBUFF:
        return False
    said = (_any_of(names).sub("", text.casefold()) if names else text.casefold()).strip("@ ,:")
    return is_disapproval(text.rpartition(" ")[2]) or bool(_REBUFF.search(said))


@lru_cache(maxsize=4096)
def _any_of(names: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(_whole, names)))


def _whole(name: str) -> str:
    if len(name) == 1:  # a single ideograph is part of too many words
        return rf"(?<!\w){re.escape(name)}(?!\w)"
    before = "" if re.match(f"[{_UNSPACED}]", name[0]) else f"(?<!{_SPACED_LETTER})"
    after = "" if re.match(f"[{_UNSPACED}]", name[-1]) else f"(?!{_SPACED_LETTER})"
    return f"{before}{re.escape(name)}{after}"
