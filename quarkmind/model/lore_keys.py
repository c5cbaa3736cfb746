"""The keys of lorebook entries: words, or regular expressions written as `/pattern/flags`."""

import re
from functools import lru_cache
from typing import Any

import re2

_SLASHED = re.compile(r"/(.+)/([dgimsuvy]*)", re.DOTALL)
# Latin, Greek and Cyrillic. Other scripts often have no space around a word.
_LETTER = "[0-9A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u052f]"


def is_pattern(key: str) -> bool:
    return bool(_SLASHED.fullmatch(key))


def pattern_size(key: str) -> int:
    """The steps that a key may take for each character of a text. Raises if it is invalid."""
    return int(_pattern(key).programsize) if is_pattern(key) else 0


def has_key(text: str, folded: str, key: str, case_sensitive: bool) -> bool:
    """A word matches whole, or with a plural ending. `folded` is the text, case-folded."""
    if is_pattern(key):
        return bool(_pattern(key).search(text))
    text, key = (text, key) if case_sensitive else (folded, key.casefold())
    return key in text and bool(_whole_word(key).search(text))


@lru_cache(maxsize=1024)
def _pattern(key: str) -> Any:
    """RE2 takes linear time, so a stranger's pattern cannot stall a partition."""
    body, _, flags = key[1:].rpartition("/")
    options = re2.Options()
    options.log_errors, options.max_mem, options.never_capture = False, 256 * 1024, True
    try:
        return re2.compile(f"(?{''.join(f for f in 'ims' if f in flags)}:{body})", options)
    except re2.error:
        raise ValueError("not a regular expression that RE2 takes") from None


@lru_cache(maxsize=4096)
def _whole_word(key: str) -> re.Pattern[str]:
    before = f"(?<!{_LETTER})" if re.match(_LETTER, key[0]) else ""
    after = f"(?:e?s)?(?!{_LETTER})" if re.match(_LETTER, key[-1]) else ""
    return re.compile(before + re.escape(key) + after)
