"""Text as search terms: folded, without stop words, and stemmed."""

import re
import unicodedata
from functools import lru_cache

import Stemmer

from quarkmind.model.words import STOP_WORDS, words

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul. Korean has spaces, but joins particles to words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af"
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # their vowel signs are not letters to `\w`
_WORD = re.compile(rf"[{_UNSPACED}]+|(?:[^\W_{_UNSPACED}]|[{_INDIC}])+")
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
_LONGEST_TERM = 40
_stem = Stemmer.Stemmer("english", 0).stemWord  # with no cache of its own it is thread-safe


def terms(text: str) -> list[str]:
    """In order, with repeats. Scripts without spaces give overlapping pairs of characters."""
    text = _MARKUP.sub(" ", text) if "://" in text or "<" in text else text
    if text.isascii():
        return [*filter(None, map(_term, words(text.replace("_", " "))))]
    found: list[str] = []
    for word in _WORD.findall(unicodedata.normalize("NFKC", text).casefold()):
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
