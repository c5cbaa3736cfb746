"""What a line of chat asks, judged by its words."""

import re

from quarkmind.model.words import terms, words

_NOT_PROSE = re.compile(r"```.*?```|`[^`\n]*`|https?://\S+", re.DOTALL)
_MARK = re.compile(r"[?？؟¿]|[吗呢]\s*$|怎么|如何|为什么|请问|[でま]すか|教えて|나요|까요|어떻게")
_OPENING = re.compile(
    r"(?:^|[.!,:;\n]\s*|@\S+\s+|\b(?:also|and|so|hi|hey) )"
    r"(?:how|what|whats|where|when|why|which|who|does|is there|is it"
    r"|are there|do (?:i|you|we)|(?:can|could|should|would) (?:i|you|we|\w+one|\w+body)"
    r"|any ?(?:one|body|ideas?)|tell me|explain|remind me|show me|please)\b(?! an?\b)"
)
_TROUBLE = re.compile(
    r"\b(?:need (?:some )?help|help me|how to|can['’]?t|cannot|unable to|not working|error"
    r"|(?:doesn|won|isn)['’]?t (?:work|start|load|open|run)\w*|fail(?:s|ed|ing)|crash\w*)\b"
)
_PLEASANTRY = re.compile(
    r"\bhow(?: are| r|['’]re) (?:you|u|things)|how(?:['’]s| is| was) (?:it going|your day|life)"
    r"|what(?:['’]?s| is) up\b|who are you|(?:you|anyone) (?:there|here|around)\b"
)
_PERSONAL = re.compile(
    r"\b(?:your (?:fav\w*|name|day|opinion)|(?:do|did) you (?:like|love|enjoy|prefer|feel|remember)"
    r"|are you|my name)\b",
    re.IGNORECASE,
)
_A_STORY = 4  # terms
_SENTENCE = re.compile(r"(?<=[.!?])\s+|(?<=[。！？\n])")
_COURTESY = frozenset(
    terms(
        """
        please pls plz help thanks thank thx ty hello hiya yo need want try tell explain mean
        question someone somebody anybody everyone guys folks possible able anything something
        thing thought stuck idea wondering sorry much many lot lol lmao haha hahaha cool nice
        great good awesome morning night evening today bye going sure yep nope cheers welcome
        cant dont doesnt didnt isnt wont theres whats thats ive actually literally basically stuff
        """
    )
)


def without_code_and_links(text: str) -> str:
    return _NOT_PROSE.sub(" ", text)


def asks(text: str) -> bool:
    """Whether it is a question, a request or a report of trouble, with or without a `?`."""
    prose = without_code_and_links(text).strip().casefold()
    if _PLEASANTRY.search(prose) and not subject_terms(_PLEASANTRY.sub(" ", prose)):
        return False
    return any(pattern.search(prose) for pattern in (_MARK, _OPENING, _TROUBLE))


def asks_for_facts(text: str) -> bool:
    """Whether a page could answer it, as none could "what's your favourite film?"."""
    return asks(text) and bool(subject_terms(text)) and not _PERSONAL.search(text)


def is_search_phrase(text: str) -> bool:
    """Bare keywords, as people type into a search box: "refund policy"."""
    return bool(subject_terms(text)) and all(map(subject_terms, words(text)))


def needs_looking_up(text: str) -> bool:
    """Whether it is more than small talk. People describe a symptom without asking anything."""
    return asks_for_facts(text) or len(subject_terms(text)) >= _A_STORY


def subject_terms(text: str) -> list[str]:
    """Each term once, without those of greeting and asking. Small talk has none."""
    return [term for term in dict.fromkeys(terms(text)) if term not in _COURTESY]


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE.split(text) if sentence.strip()]
