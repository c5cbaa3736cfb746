"""What was missed in a channel, in brief and at no model call; and the key lines kept for it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

from reactivex import compose

from quarkmind.model.durable import Panes
from quarkmind.model.record import DAY
from quarkmind.model.table import Table
from quarkmind.model.words import contains_any, content_words
from quarkmind.operators.chat.attention.classes import KeyLine
from quarkmind.operators.chat.history.lines import (
    KEPT_FROM,
    LINE_TIMES,
    Line,
    Lines,
    edited,
    line_copies,
)
from quarkmind.operators.chat.history.tables import Block, History
from quarkmind.operators.durable.aggregate import aggregate
from quarkmind.operators.durable.shapes import Hopping
from quarkmind.operators.prompting import plain_name
from quarkmind.operators.stage import Operator, stage
from quarkmind.operators.tables.rules import PER_CHANNEL
from quarkmind.operators.tables.upkeep import Amended, when_amended

_BARE_LINK, _MOST_BARE_LINKS = re.compile(r"\s*https?://\S+\s*"), 3
_FIGURES = re.compile(r"\d+")
_SPEAKERS, _TOPICS, _SHORTEST_TOPIC = 4, 5, 3
_SAMPLE, _SAMPLE_LENGTH = 30, 300  # the lines from which topics are taken
_OPEN_QUESTION, _ASKED_ABOUT, _SHORTEST_QUESTION = 2.5, 2, 20
WEEK = Hopping(size=7 * DAY, step=DAY)

_KEPT_A_DAY, _KEPT_LENGTH = 8, 400


class KeyLines(Panes[Lines]):
    """A channel's decisions, dates and links, with a pane for each day."""

    wide: ClassVar[bool] = True


def overview(lines: Sequence[Line]) -> str:
    """Who spoke, and about what."""
    speakers = Counter([plain_name(line.name) for line in lines])
    names = set(content_words(" ".join(speakers)))
    sample = lines[:: max(len(lines) // _SAMPLE, 1)]
    said = content_words(" ".join(line.text[:_SAMPLE_LENGTH] for line in sample))
    counts = Counter([word for word in said if len(word) >= _SHORTEST_TOPIC and word not in names])
    topics = [word[:30] for word, count in counts.most_common(_TOPICS) if count > 1]
    who = ", ".join(name for name, _ in speakers.most_common(_SPEAKERS))
    if len(speakers) > _SPEAKERS:
        who += f" and {len(speakers) - _SPEAKERS} more"
    return f"from {who}" + (f"; about {', '.join(topics)}" if topics else "")


def kept_lines(row: KeyLines | None, at: int) -> list[Line]:
    """The key lines of the last week, oldest first."""
    panes = WEEK.panes_at(row.panes, at) if row else {}
    return list({line.id: line for pane in panes.values() for line in pane.lines}.values())


def open_questions(lines: Sequence[Line]) -> set[str]:
    """Of lines in order: the ids of questions after which nobody else spoke to their author."""
    found = set()
    for place, line in enumerate(lines):
        if line.text.endswith(("?", "？")) and line.human and len(line.text) >= _SHORTEST_QUESTION:
            later = lines[place + 1 :]
            if not any(x.author != line.author and _takes_up(x, line) for x in later):
                found.add(line.id)
    return found


def _takes_up(line: Line, question: Line) -> bool:
    return line.to == question.author or line.conversation == question.conversation


def shared_words(line: Line, words: Collection[str]) -> set[str]:
    if not contains_any(line.text.casefold(), words):  # quicker than splitting it
        return set()
    return set(words).intersection(content_words(line.text))


def by_weight(
    lines: Iterable[Line], unanswered: Collection[str], asked_about: Collection[str] = ()
) -> list[tuple[float, Line]]:
    """Those that matter, the weightiest first. Lines that differ only in figures count once."""
    scored = {}
    for line in lines:
        score = line.weight + _OPEN_QUESTION * (line.id in unanswered)
        score += _ASKED_ABOUT * min(len(shared_words(line, asked_about)), 2)
        if score:
            scored[_FIGURES.sub("", line.text) if score < KEPT_FROM else line.text] = score, line
    ranked = sorted(scored.values(), key=lambda pair: (pair[0], pair[1].at), reverse=True)
    bare = [line.id for _, line in ranked if _BARE_LINK.fullmatch(line.text)][_MOST_BARE_LINKS:]
    return [(score, line) for score, line in ranked if line.id not in bare]


def _cut_short(line: Line) -> Line:
    return line.but(text=line.text[:_KEPT_LENGTH], images=())


@dataclass(frozen=True)
class KeyLineTables:
    key_lines: Annotated[
        Table[KeyLines],
        replace(
            line_copies("panes.lines", "message kept as a key line"),
            edit=lambda line, edit: _cut_short(edited(line, edit)),
        ),
        PER_CHANNEL,
        replace(LINE_TIMES, days="panes"),
    ]


@stage(emits=KeyLine)
def keep_key_lines(tables: KeyLineTables, history: History) -> Operator:
    """Keep the weightiest lines of each channel and day, so that a flood cannot push them out.

    Keyed by server. Keeps a week for each channel.
    """

    def weigh_again(amended: Amended[Block]) -> Iterator[KeyLine]:
        for line in amended.new.lines if amended.new else ():
            if line.weight >= KEPT_FROM and line not in amended.old.lines:
                yield KeyLine(line.at, amended.name.partition("/")[0], line)

    return compose(
        when_amended(history.history, weigh_again),
        aggregate(
            KeyLine,
            tables.key_lines,
            WEEK,
            by=lambda key: key.channel,
            zero=lambda _: Lines(),
            add=_with,
            emit="never",
            row=KeyLines,
        ),
    )


def _with(kept: Lines, new: KeyLine) -> Lines:
    """Of equals the older stays, as the newer is still in history."""
    lines = [line for line in kept.lines if line.id != new.line.id]
    if len(lines) >= _KEPT_A_DAY:
        least = min(reversed(lines), key=lambda line: line.weight)
        if least.weight >= new.line.weight:
            return kept
        lines.remove(least)
    return Lines(lines=(*lines, _cut_short(new.line)))
