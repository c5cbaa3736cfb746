"""Words of everyday text, for digests, interests and recall."""

import re
from collections.abc import Iterable
from functools import lru_cache

_WORD = re.compile(r"\w+")
_WORDS_ONLY = bytes(ord(c.lower() if _WORD.match(c) else " ") for c in map(chr, range(128))) * 2
_LINK = re.compile(r"https?://\S+")

STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """
        a about after again all also am an and any anyone are as at be because been before being
        but by can could d did didn do does doesn doing don for from get got had has have he her
        here hers hey hi him his how i if im in into is isn it its just know like ll m me more most
        my no not now of off oh ok okay on one only or other our out over re really s she should so
        some such t than that the their them then there these they think this those to too up us ve
        very was wasn way we well were what when where which while who whom why will with would
        yeah yes you your yours
        """,
    )
)


def words(text: str) -> list[str]:
    if text.isascii():  # a quarter of the pattern's time
        return text.encode().translate(_WORDS_ONLY).decode().split()
    return _WORD.findall(text.casefold())


def content_words(text: str) -> list[str]:
    text = _LINK.sub(" ", text) if "://" in text else text
    return [word for word in words(text) if word not in STOP_WORDS]


def contains_any(text: str, parts: Iterable[str]) -> bool:
    for part in parts:  # noqa: SIM110  # `any` takes half as long again, on every message
        if part in text:
            return True
    return False


def phrases_in(text: str, phrases: tuple[str, ...]) -> list[str]:
    """Those phrases that the text has as whole words, in any case and singular or plural."""
    folded = text.casefold()
    stems, patterns = _patterns(phrases)
    if not contains_any(folded, stems):
        return []
    return [p for p, stem, whole in patterns if stem in folded and whole.search(folded)]


@lru_cache(maxsize=4096)
def _patterns(phrases: tuple[str, ...]) -> tuple[list[str], list[tuple[str, str, re.Pattern[str]]]]:
    stems = {p: re.sub(r"(?<=\w{4})s$", "", p.casefold()) for p in phrases}
    return [*stems.values()], [
        (p, s, re.compile(rf"(?<!\w){re.escape(s)}(?:e?s)?(?!\w)")) for p, s in stems.items()
    ]
