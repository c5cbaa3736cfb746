"""How the help desk reads a line: as a question, as taking one up, or as saying it is solved."""

import re

from quarkmind.model.chat.events import Message
from quarkmind.model.questions import asks, sentences, subject_terms
from quarkmind.operators.chat.help_desk.tables import HelpQuestion
from quarkmind.operators.chat.history.lines import Line

SOLVED_EMOJI = ("✅", "✔", "☑", "🙏")


def _pattern(words: str) -> re.Pattern[str]:
    return re.compile(words, re.IGNORECASE)


_ME_TOO = _pattern(
    r"^\W*(?:\+1|bump|following|me too|same(?: here| issue| problem| question)?"
    r"|i(?:['’]m| am)? (?:also )?(?:have|having|get|getting) (?:the same|this).{0,20})\W*$"
)
_ADVICE = _pattern(
    r"^\W*(?:yes|yep|yeah|no|nope|just|use|run|go to|see|set|open|click)\b|`|https?://"
    r"|\b(?:try|check|should|make sure|need to|have to)\b"
)
_TO_A_PERSON = _pattern(r"\b(?:your|(?:did|do|are|have|were) you|you (?:can|could|need|have))\b")
_ANYONE = _pattern(r"\b(?:(?:how|where) (?:do|can) you|^do you (?:support|offer|know))\b")
_FOR_DETAILS = _pattern(
    r"^\W*(?:(?:on|in|with|and) )?(?:which|what) \w++(?: \w++)?? ?(?:is (?:it|this|that))?\W*$"
    r"|^\W*(?:(?:is|does|did|was) (?:it|that|this) \w++(?: \w++)?? ?\?|any (?:errors?|logs?)\b)"
    r"|\bwhat(?:['’]s| is| does| do) the (?:exact )?(?:error|logs?|output|console)\b"
    r"|\b(?:can|could) you (?:please )?(?:post|paste|share|send) "
    r"(?:what|the|a) (?:the )?(?:error|log|screen)"
)
_OWN_TROUBLE = _pattern(r"\b(?:i|im|my|me|we|our|any ?(?:one|body)|some ?(?:one|body)|how to)\b")
_ASKS_BACK = _pattern(r"[?？]|^\W*(?:which|what|where|when|why|(?:can|could|do|did|are) you)\b")
_SUGGESTS = _pattern(r"`|https?://|\b(?:tr(?:y|ied)|why not|how about)\b")
_HOLDING = _pattern(
    r"\b(?:hang on|hold on|one (?:sec|moment)|look(?:ing)? into|(?:let me|i['’]ll|i will) "
    r"(?:check|ask|look|see|get back)|no idea|not sure|you['’]re welcome|no problem)\b"
)
_ALONE = _pattern(r"\b(?:nvm|n/m|never ?mind|figured (?:it )?out|myself|on my own)\b")
_IN_TROUBLE = _pattern(
    r"\b(?:i|im|my|me|we|our|any ?(?:one|body)|help|errors?|fail\w*|crash\w*|not|cannot|unable)\b"
    r"|n['’]?t\b|^\W*(?:how|what|where|why|which|when)\b"
)
_SOLVED = _pattern(
    r"\b(?:thanks?|thx|ty|solved|fixed|resolved|(?:that|it|this) (?:worked|works|did it)"
    r"|works now|working now|figured it out|nvm|never ?mind)\b"
    r"|谢谢|解决了|ありがとう|解決|감사|해결"
)
_NOT_YET = _pattern(
    r"\b(?:but|still|not|no luck|anyway|in advance|will try|i['’]ll|let me)\b|n['’]t\b|[?？]"
)


def opens_question(message: Message, line: Line) -> bool:
    """In a thread only its first post does, and a forum post needs no question mark."""
    place = message.channel
    if place.kind == "thread":
        text = f"{place.name}\n{line.text}"
        begun_by_another = any(q.opener and q.author.id != line.author for q in message.context)
        opens = line.id == place.id or (line.number == 0 and not begun_by_another)
        opens = opens and (asks(text) or not line.staff)  # staff also post guides there
    else:
        text = line.text
        opens = not (line.to or line.reply_to or line.follows) and _seeks_help(text)
    return opens and bool(subject_terms(text))


def is_aimed_at(line: Line, question: HelpQuestion) -> bool:
    return line.reply_to in question.messages or line.to == question.author


def is_me_too(line: Line) -> bool:
    return bool(_ME_TOO.match(line.text))


def reads_as_an_answer(line: Line, question: str) -> bool:
    """For a line that addresses nobody, since in a quiet channel people seldom bother to."""
    shared = set(subject_terms(line.text)) & set(subject_terms(question))
    if _seeks_help(line.text):  # a question back, unless its "you" means anyone
        if _FOR_DETAILS.search(line.text) and not asks_for_themselves(line.text):
            return True
        return bool(_TO_A_PERSON.search(line.text) and (shared or not _ANYONE.search(line.text)))
    return bool(shared or _ADVICE.search(line.text))


def asks_for_themselves(text: str) -> bool:
    return any(asks(one) and _OWN_TROUBLE.search(one) for one in sentences(text))


def only_asks(text: str) -> bool:
    """Whether a response to a question only asks something back, and suggests nothing."""
    told = [one for one in sentences(text) if not asks(one) and len(subject_terms(one)) > 1]
    return asks(text) and bool(_ASKS_BACK.search(text)) and not (told or _SUGGESTS.search(text))


def tells(text: str) -> bool:
    """Whether a response has something in it to keep."""
    return len(subject_terms(text)) > 1 and not _HOLDING.search(text)


def solved_it_alone(text: str) -> bool:
    return bool(_ALONE.search(text))


def _seeks_help(text: str) -> bool:
    """Advice has the words of a question too, as in "here is how to do that"."""
    is_advice = _ADVICE.search(text) and not (_IN_TROUBLE.search(text) or "?" in text)
    return asks(text) and not is_advice


def says_solved(text: str) -> bool:
    return bool(_SOLVED.search(text)) and not (_NOT_YET.search(text) or asks(text))
