"""Text as words and as search terms, for digests, interests and recall."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import Stemmer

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
# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul. Korean has spaces, but joins particles to words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af"
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # their vowel signs are not letters to `\w`
_TERM = re.compile(rf"[{_UNSPACED}]+|(?:[^\W_{_UNSPACED}]|[{_INDIC}])+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_HAN = re.compile("[\u3400-\u9fff]")
_ACCENT = re.compile("[\u0300-\u036f]")
_MARKUP = re.compile(r"https?://[^\s)>]+|<(?:@[!&]?|#)\d+>")
# Particles, pronouns, question words and greetings, which part the words of Chinese and Japanese.
_UNSPACED_STOP = re.compile(
    "怎么样|为什么|怎么|什么|如何|请问|可以|你好|谢谢|[的了吗呢吧啊呀哈是我你他她它们这那]"
    "|ありがとう|こんにちは|ください|ですか|ますか|です|ます|[をはがのにでとかも]"
    "|안녕하세요|감사합니다|어떻게"
)
_JOINT = re.compile(r"[._](?<=\w.)\w|[A-Z](?<=[a-z].)|-(?<=\d-)\d|--\w", re.ASCII)
_IDENTIFIER = re.compile(
    r"--[a-z]\w*+(?:-\w+)+|\b(?:\d++(?:-\d+)+|(?=[^\W_]*?(?:[._]\w|[a-z][A-Z]))\w++(?:\.\w+)*)",
    re.ASCII,
)
_VERSION = re.compile(r"(?:\b[vV])?(?<!\d)(\d++(?:\.\d+)+)")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_LONGEST_TERM = 40
_stem = Stemmer.Stemmer("english", 0).stemWord  # with no cache of its own it is thread-safe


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


def terms(text: str) -> list[str]:
    """With repeats. Scripts without spaces give overlapping pairs of characters.

    An identifier gives itself and its parts. Those of version 1.4.2 are only 1.4, or 1.2.4 would
    match it as well.
    """
    text = _MARKUP.sub(" ", text) if "://" in text or "<" in text else text
    if not _JOINT.search(text):
        return _word_terms(text)
    wholes: list[str] = []

    def take_apart(found: re.Match[str]) -> str:
        its, parts = _identifier(found[0])
        wholes.extend(its)
        return parts

    return _word_terms(_IDENTIFIER.sub(take_apart, text)) + wholes


@lru_cache(maxsize=50_000)
def _identifier(name: str) -> tuple[list[str], str]:
    """Its own terms, and its parts as words. `max_size` and `maxSize` are the same."""
    versions = [version.split(".") for version in _VERSION.findall(name)]
    wholes = [".".join(one[:n]) for one in versions for n in range(2, min(len(one), 4) + 1)]
    parts = _CAMEL.sub(" ", _VERSION.sub(" ", name))
    if not versions:
        wholes += filter(None, [_term("".join(words(name.replace("_", " "))))])
    return wholes, parts


def _word_terms(text: str) -> list[str]:
    if text.isascii():
        return [*filter(None, map(_term, words(text.replace("_", " "))))]
    found: list[str] = []
    for word in _TERM.findall(unicodedata.normalize("NFKC", text).casefold()):
        if _IS_UNSPACED.match(word):
            for run in _UNSPACED_STOP.split(word):
                found += (run[n : n + 2] for n in range(len(run) - 1))
                found += _HAN.findall(run)  # one character is often a word
        elif term := _term(word):
            found.append(term)
    return found


@lru_cache(maxsize=200_000)
def _term(word: str) -> str:
    if word in STOP_WORDS or len(word) > _LONGEST_TERM:
        return ""
    return str(_stem(_ACCENT.sub("", unicodedata.normalize("NFD", word))))


def estimate_tokens(text: str) -> int:
    """A token is 5 characters or 0.75 words, whichever gives more; or one CJK character."""
    wide = 0 if text.isascii() else len(_IS_UNSPACED.findall(text))
    return wide + max((len(text) - wide) // 5, len(words(text)) * 4 // 3) + 1
