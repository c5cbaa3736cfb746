"""What was missed in a channel, in brief and at no model call."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from quarkmind.model.chat.tables import KeyLines, Line
from quarkmind.model.words import content_words
from quarkmind.operators.chat.key_lines import WEEK, weight
from quarkmind.operators.prompting.templates import plain_name

_SPEAKERS, _TOPICS, _SHORTEST_TOPIC = 4, 5, 3
_OPEN_QUESTION, _ASKED_ABOUT, _SHORTEST_QUESTION = 2.5, 2, 20


def overview(lines: Sequence[Line]) -> str:
    """Who spoke, and about what."""
    speakers = Counter(plain_name(line.name) for line in lines)
    names = {word for name in speakers for word in content_words(name)}
    counts = Counter(
        word
        for line in lines
        for word in dict.fromkeys(content_words(line.text))
        if len(word) >= _SHORTEST_TOPIC and word not in names
    )
    topics = [word[:30] for word, count in counts.most_common(_TOPICS) if count > 1]
    who = ", ".join(name for name, _ in speakers.most_common(_SPEAKERS))
    if len(speakers) > _SPEAKERS:
        who += f" and {len(speakers) - _SPEAKERS} more"
    return f"from {who}" + (f"; about {', '.join(topics)}" if topics else "")


def kept_lines(row: KeyLines | None, at: int) -> list[Line]:
    """The key lines of the last week, oldest first."""
    panes = WEEK.panes_at(row.panes, at) if row else {}
    return [line for pane in panes.values() for line in pane.lines]


def open_questions(lines: Sequence[Line]) -> set[str]:
    """Of lines in order: the ids of questions after which nobody else spoke to their author."""
    found, replied_to, addressed, last_in = set(), set(), set(), dict[int, set[str]]()
    for line in reversed(lines):
        others = last_in.get(line.conversation, set()) - {line.author}
        asks = (
            line.human and len(line.text) >= _SHORTEST_QUESTION and line.text.rstrip()[-1:] in "?？"
        )
        if asks and not (others or line.id in replied_to or line.author in addressed):
            found.add(line.id)
        replied_to.add(line.reply_to)
        addressed.add(line.to)
        last_in.setdefault(line.conversation, set()).add(line.author)
    return found


def by_weight(
    lines: Iterable[Line], unanswered: Collection[str], asked_about: Collection[str] = ()
) -> list[tuple[float, Line]]:
    """Those that matter, the weightiest first. Lines that differ only in figures count once."""
    scored = {}
    for line in lines:
        words = content_words(line.text)
        score = weight(line) + _OPEN_QUESTION * (line.id in unanswered)
        score += _ASKED_ABOUT * min(len(set(words).intersection(asked_about)), 2)
        if score:
            alike = tuple(word for word in words if not word.isdigit()) if score < 3 else line.text
            scored[alike] = score, line
    return sorted(scored.values(), key=lambda pair: (pair[0], pair[1].at), reverse=True)
