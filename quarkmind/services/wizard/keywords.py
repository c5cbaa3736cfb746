"""A draft from a description's own words, for when no model is set."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.resources import files

from quarkmind.model.words import STOP_WORDS, content_words, words
from quarkmind.operators.mind.reflection.heuristics import CUES
from quarkmind.services.wizard.draft import Draft

_KEYWORDS = tomllib.loads(files(__package__).joinpath("keywords.toml").read_text(encoding="utf-8"))
_TRAITS = {term: CUES[term] | {*more.split()} for term, more in _KEYWORDS["traits"].items()}
_TALK = {word: talk for talk, listed in _KEYWORDS["talk"].items() for word in listed.split()}
_DENIALS = {"not", "never", "less", "t", "no", "hardly", "rarely", "seldom"}
_LIKING = re.compile(
    r"\b(?:loves?|likes|enjoys?|adores?|into|about|fond of|fan of|interested in|obsessed with"
    r"|interests?(?: are| include|:)|collects?|studies)\s+([^.;!?\n]+)"
)
_NEXT_CLAUSE = re.compile(
    r"\b(?:but|who|and is|and has|when|while|hates?|dislikes?|speaks?|talks?)\b"
)
_DENIED = re.compile(
    r"(?:\b(?:never|not|hates?|dislikes?|avoids?)|n['’]t)\b.*?(?=[.,;!?\n]|\bbut\b|$)"
)
_MOST_INTERESTS = 12


def draft_from_keywords(name: str, wishes: Sequence[str]) -> Draft:
    """Later wishes count for more than earlier ones."""
    voice = " ".join([*map(_sentence, wishes), "Stay in character, and keep it short."])
    interests = _interests(name, "\n".join(wishes).casefold())[:_MOST_INTERESTS]
    return _draft(voice, interests, _talk(wishes), wishes)


def draft_from_traits(voice: str, descriptions: Sequence[str]) -> Draft:
    """Only its disposition follows from the descriptions."""
    return _draft(voice, [], "balanced", descriptions)


def _draft(voice: str, interests: list[str], talk: str, wishes: Sequence[str]) -> Draft:
    scores: Counter[str] = Counter()
    for weight, wish in enumerate(wishes, 1):
        for word, denied in _words(wish):
            for term, cues in _TRAITS.items():
                scores[term] += (word in cues) * (-weight if denied else weight)
    ranked = [term for term, score in scores.most_common() if score > 0]
    dominant, auxiliary, *_ = dict.fromkeys([*ranked, "Fe", "Ne", "Si"])
    fields = {
        "voice": voice,
        "interests": interests,
        "dominant": dominant,
        "auxiliary": auxiliary,
        "talk": talk,
        "replies": _KEYWORDS["replies"][dominant] + _KEYWORDS["replies"][auxiliary],
    }
    return Draft.model_validate(fields)


def _talk(wishes: Sequence[str]) -> str:
    talk = "balanced"
    for word, denied in (pair for wish in wishes for pair in _words(wish)):
        if word in _TALK and (denied or word != "talks"):
            talk = {"quiet": "balanced", "chatty": "quiet"}[_TALK[word]] if denied else _TALK[word]
    return talk


def _words(wish: str) -> Iterator[tuple[str, bool]]:
    """Each word, and whether it is denied."""
    said = words(wish)
    for place, word in enumerate(said):
        yield word, not _DENIALS.isdisjoint(said[max(place - 2, 0) : place])


def _sentence(wish: str) -> str:
    return wish[0].upper() + wish[1:] + "." * wish[-1].isalnum()


def _interests(name: str, text: str) -> list[str]:
    """What follows "loves" and its kin; or else the words that are no traits."""
    manners = set(_TALK).union(*_TRAITS.values(), words(name))
    liked = []
    text = _DENIED.sub("", re.sub(r"(?<!\w)#[\w-]+", "", text))
    for clause in _LIKING.findall(text):
        for phrase in re.split(r",|\band\b|\bor\b", _NEXT_CLAUSE.split(clause)[0]):
            kept = [word for word in words(phrase) if word not in STOP_WORDS]
            if 0 < len(kept) <= 3 and _TALK.keys().isdisjoint(kept):
                liked.append(" ".join(kept))
    plain = [word for word in content_words(text) if len(word) > 3 and word not in manners]
    return [interest for interest in dict.fromkeys(liked or plain[:5]) if len(interest) <= 80]
