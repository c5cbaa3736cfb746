"""Chooses the lines of a channel that an answer needs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter

from quarkmind.model.llm import CHARACTERS_PER_TOKEN
from quarkmind.model.record import HOUR, MINUTE
from quarkmind.model.words import content_words, words
from quarkmind.operators.chat.context.digest import by_weight, open_questions, shared_words
from quarkmind.operators.chat.context.quotes import Quotes
from quarkmind.operators.chat.history.lines import Line
from quarkmind.operators.chat.membership import Membership

SHORT, LONG = 400, 4500
"""The lengths at which a line is cut. One that the question is about may hold a file."""

_NEAREST, _LONGEST_CHAIN, _LONG_IN_CHAIN = 3, 20, 2
_CONVERSATION_FIRST, _DIGEST_FIRST, _REACH = 10, 3, 70
_FARTHEST = 200  # in lines, weighted by how little they have to do with the asker
_SITTING, _SILENCE, _ABSENCE = 10 * MINUTE, 2 * HOUR, 30
_SPARE = 220  # tokens that lines of little use do not take, so that most prompts stay short
_STRONG = 3  # a weight that takes more than a date or a link alone
_TOKENS_A_LINE = 4  # its speaker and marks
_CATCHING_UP = re.compile(
    r"\b(?:(?:i|we|have) miss(?:ed)?|catch (?:me|us) up|fill (?:me|us) in|summar\w+|recap|tl;?dr"
    r"|what(?:['’]s| has| was| did (?:we|you|they))? (?:happened|new|decided?|been going on)"
    r"|anything (?:new|happen\w*))\b",
    re.IGNORECASE,
)


@dataclass
class Context:
    """Lines with the length at which each is cut, chosen within a budget of tokens."""

    room: float
    lines: dict[str, tuple[Line, int]] = field(default_factory=dict)
    conversation: list[Line] = field(default_factory=list)
    """The asker's, newest first, whether or not all of it fits."""
    opener: Line | None = None
    missed: list[Line] = field(default_factory=list)
    """Oldest first: what the character or the asker has not read, and is not shown."""

    def need(self, line: Line, length: int) -> None:
        """Show a line, whether or not it fits."""
        if line.id not in self.lines:
            self.room -= _tokens(line)
            self.lines[line.id] = line, length

    def fit(self, lines: Iterable[Line], length: int = SHORT, spare: int = 0) -> None:
        """Show those of these lines that fit, and leave `spare` tokens."""
        for line in lines:
            if line.id not in self.lines and (tokens := _tokens(line)) <= self.room - spare:
                self.room -= tokens
                self.lines[line.id] = line, length

    def last_turns(self, asked: Sequence[Line], count: int) -> list[Line]:
        """What the asked lines continue, oldest first: the opening post and the recent turns."""
        turns = sorted(self.conversation[:count], key=lambda line: -line.number)
        turns = _since_a_silence(asked[-1].at, turns) if asked else turns
        opener = (
            [self.opener]
            if self.opener and self.opener.id not in {x.id for x in (*asked, *turns)}
            else []
        )
        return [*opener, *reversed(turns)]

    def in_order(self) -> list[Line]:
        lines = (line for line, _ in self.lines.values())
        return sorted(lines, key=lambda line: (line.number, line.at))


def choose_context(
    member: Membership,
    asked: Sequence[Line],
    recent: Sequence[Line],
    quotes: Quotes,
    key_lines: Sequence[Line],
    read: int,
) -> Context:
    """`recent` is history, newest first. `read` is the number of its first unread line.

    The asked lines, their reply chains and the thread's opening post are always shown. The asker's
    conversation, the latest lines and the key lines of what was missed then share the budget.
    """
    perception = member.character.perception
    context = Context(perception.elevated_tokens - sum(map(_tokens, asked[-1:])))
    for line in asked:
        context.lines[line.id] = line, len(line.text)
    known = {line.id: line for line in (*quotes.lines, *key_lines, *recent)}
    quoted = {line.id for line in quotes.lines}
    for line in asked:
        for depth, parent in enumerate(_ancestors(line, known)):
            context.need(parent, LONG if depth < _LONG_IN_CHAIN and line is asked[-1] else SHORT)
    if opener := known.get(quotes.opener or ""):
        context.opener = opener
        context.need(opener, LONG)

    others = [line for line in recent if line.id not in context.lines]
    catching_up = _is_catching_up(asked)
    current = _since_a_silence(asked[-1].at, others) if asked and not catching_up else others
    latest = (current or others[:_NEAREST])[: perception.ambient_verbatim]
    context.conversation = _conversation(member, asked, recent)
    since = 0 if catching_up else _missed_from(asked, recent, read)
    unread = [line for line in others[len(latest) :] if line.number >= since]
    first_known = recent[-1].number if recent else 0
    gone = [line for line in key_lines if since <= line.number < first_known]
    about = {word for line in asked for word in content_words(line.text)} - {*member.names}
    ranked = (
        by_weight((*gone, *reversed(unread)), open_questions(recent[::-1]), about) if unread else []
    )
    remembered = [line for line in key_lines if shared_words(line, about)]

    context.fit(context.conversation[:_NEAREST], LONG)
    context.fit(latest[:_NEAREST], LONG)
    turns = context.conversation[:_CONVERSATION_FIRST]
    context.fit((known[x.reply_to] for x in turns if x.reply_to in quoted), LONG)
    context.fit(turns)
    start = current[-1].number if len(current) < len(others) and current else 0
    context.fit(x for score, x in ranked[:_DIGEST_FIRST] if score > _STRONG and x.number >= start)
    if catching_up:
        context.fit(line for _, line in ranked)
    context.fit(latest, spare=_SPARE // 2)
    context.fit(context.conversation[: 2 * _CONVERSATION_FIRST], spare=_SPARE)
    least = _STRONG + 1 if context.conversation else 2  # one who has just come may ask anything
    context.fit(remembered[-_DIGEST_FIRST:], spare=_SPARE)
    if current:
        context.fit(
            (x for score, x in ranked if score >= least and x.number >= start), spare=_SPARE
        )
        context.missed = [
            x for x in unread[::-1] if x.number >= start and x.id not in context.lines
        ]
    return context


def oldest_needed(asked: Sequence[Line], count: int, read: int) -> int:
    """The number of the first line that is worth reading from history."""
    if _is_catching_up(asked) or any(line.reply_to for line in asked):
        return 0
    return min(read, count - _REACH)


def _is_catching_up(asked: Sequence[Line]) -> bool:
    return any(_CATCHING_UP.search(line.text) for line in asked)


def _since_a_silence(at: int, lines: list[Line]) -> list[Line]:
    """Of lines newest first, those back to a long silence, which ends a channel's talk."""
    for count, line in enumerate(lines):
        if at - line.at > _SILENCE:
            return lines[:count]
        at = line.at
    return lines


def _tokens(line: Line) -> float:
    """Of its start alone, so that one long paste does not crowd out the conversation."""
    text = line.text[:SHORT]
    return _TOKENS_A_LINE + max(len(text) / CHARACTERS_PER_TOKEN, 1.3 * len(words(text)))


def _ancestors(line: Line, known: dict[str, Line]) -> Iterator[Line]:
    """Nearest first. Of a very long chain, the middle is left out."""
    chain: dict[str, Line] = {}
    while (parent := known.get(line.reply_to or "")) and parent.id not in chain:
        line = chain[parent.id] = parent
    lines = list(chain.values())
    yield from lines[: _LONGEST_CHAIN - 1] + lines[_LONGEST_CHAIN - 1 :][-1:]


def _conversation(member: Membership, asked: Sequence[Line], recent: Sequence[Line]) -> list[Line]:
    """Newest first: what the askers said and were told, and then what else belongs with it.

    With no askers, the character's own conversations.
    """
    if not asked:
        return [line for line in recent[:40] if line.attention[member.key] != "ambient"]
    people, skip = {line.author for line in asked}, {line.id for line in asked}
    theirs = [line for line in recent if line.author in people or line.to in people]
    conversations = {line.conversation for line in (*asked, *theirs)}
    partners = {one for line in theirs[:_CONVERSATION_FIRST] for one in (line.author, line.to)}
    last = asked[-1].number
    sitting = min((x.number for x in _since_a_silence(asked[-1].at, [*recent])), default=last)

    def distance(line: Line) -> float:
        lines_back = abs(last - line.number) + 1
        if line.author in people or line.to in people:
            return lines_back
        if line.number < sitting:  # other people's talk, from before a silence
            return 1e9
        if line.conversation in conversations:
            return lines_back * (1.5 if line.author in partners and not line.to else 3)
        return lines_back * 4 if line.author in partners and not line.to else 1e9

    near = [(far, x) for x in recent if x.id not in skip and (far := distance(x)) <= _FARTHEST]
    return [line for _, line in sorted(near, key=itemgetter(0))]


def _missed_from(asked: Sequence[Line], recent: Sequence[Line], read: int) -> int:
    """The number of the first line that the character, or the last asker, was not there for."""
    if not asked:
        return read
    last = later = asked[-1]
    for line in recent:
        if line.author == last.author and line.number < later.number:
            if later.number - line.number > _ABSENCE:
                return min(line.number, read)
            if last.at - line.at > _SITTING:
                return read
            later = line
    return 0
