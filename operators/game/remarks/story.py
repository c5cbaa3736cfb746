"""Turns what there is to tell into sentences that have not been said yet."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple
from zlib import crc32

from quarkmind.operators.durable.cooldown import Cooldowns
from quarkmind.operators.game.lifecycle import row_name
from quarkmind.operators.game.phrases import sentences
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK, RemarkLines
from quarkmind.operators.game.position import Position
from quarkmind.operators.game.remarks.tables import Story

_REMEMBERED = 200  # sentences; an hour's game has fewer


@dataclass(frozen=True)
class Point:
    """Something to tell."""

    entry: str
    """In `commentary.toml`."""
    words: Mapping[str, object] = field(default_factory=dict)
    thread: tuple[str, str] | None = None
    """A thread of the story and its state. It is told only if that state is new."""


class Sentence(NamedTuple):
    text: str
    entry: RemarkLines


@dataclass
class Teller:
    """Tells points on one frame, and notes them in `story`."""

    story: Story
    position: Position
    cooldowns: Cooldowns

    def tell(self, points: Iterable[Point]) -> Iterator[Sentence]:
        frame = self.position.frame
        for point in points:
            entry, row = PLAYBOOK.remarks[point.entry], row_name(frame.game, point.entry)
            told = self.story.told | dict([point.thread] if point.thread else [])
            if point.thread and told == self.story.told:
                continue
            if not self.cooldowns.allows(row, frame.loop, entry.rest):
                continue
            turn = self.cooldowns[row].times % len(entry.lines)
            for line in (*entry.lines[turn:], *entry.lines[:turn]):
                text = sentences(line.format_map({**self.position.words, **point.words}))
                if (checksum := crc32(text.encode())) not in self.story.said:
                    said = (*self.story.said, checksum)[-_REMEMBERED:]
                    self.story = self.story.but(told=told, said=said)
                    self.cooldowns.start(row, frame.loop)
                    yield Sentence(text, entry)
                    break
