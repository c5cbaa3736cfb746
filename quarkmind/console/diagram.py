"""Where the boxes and arrows of the topology go. A template draws them.

The processors stand in one line, each with its source on one side and its results on the other.
Neighbours are joined directly, and the others by lanes that run beyond the sources.
"""

from collections import defaultdict
from functools import cache
from typing import Literal, NamedTuple

from quarkmind.model.topic import DEAD_LETTERS
from quarkmind.runtime.topology import wiring
from quarkmind.streams.installed import SOURCES

HEAD, ROW = 84, 17  # pixels, as are all lengths here
MOST_ROWS = 6
_MOST_SIDE_BY_SIDE = 6  # more processors than this go down the page
_SOURCE_SIZE = 116, 28
_GAP, _LANE, _TIP = 36, 14, 8


class Box(NamedTuple):
    kind: Literal["source", "processor", "outputs"]
    processor: str
    topics: tuple[str, ...]
    """Those that it lists: what a processor reads, or what it writes and no other reads."""
    width: float
    height: float
    x: float = 0
    y: float = 0


class Arrow(NamedTuple):
    topics: list[str]
    own: list[str]
    """Those whose rate is known to go this way, since no other processor writes them."""
    path: str
    both_ways: bool


class Diagram(NamedTuple):
    width: float
    height: float
    boxes: list[Box]
    arrows: list[Arrow]


class _Extent(NamedTuple):
    """A box's edges along the line of processors, and then across it."""

    start: float
    end: float
    near: float
    far: float

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2


@cache
def draw(with_topics: bool) -> Diagram:
    """Without topics, it fits a phone. Each processor shows its own dead letters."""
    width, wired = 196 if with_topics else 146, list(wiring())

    def box(kind: Literal["processor", "outputs"], name: str, topics: list[str]) -> Box:
        rows = min(len(topics), MOST_ROWS) * ROW + 10 if with_topics else 0
        return Box(
            kind, name, tuple(topics * with_topics), width, rows + HEAD * (kind != "outputs")
        )

    line = [box("processor", one["processor"], one["reads"]) for one in wired]
    read = {topic for one in wired for topic in one["reads"]}
    writers = defaultdict[str, list[Box]](list)
    for processor, one in zip(line, wired, strict=True):
        for topic in one["writes"]:
            if topic != DEAD_LETTERS.name:
                writers[topic].append(processor)

    links = defaultdict[tuple[Box, Box], list[str]](list)
    for processor, one in zip(line, wired, strict=True):
        name = processor.processor
        for topic in one["reads"]:
            if topic in SOURCES or topic not in writers:
                links[Box("source", name, (), *_SOURCE_SIZE), processor].append(topic)
            for writer in writers.get(topic, ()):
                if writer != processor:
                    links[writer, processor].append(topic)
        unread = [topic for topic in one["writes"] if topic in writers and topic not in read]
        if unread and with_topics:
            links[processor, box("outputs", name, unread)] = unread
    shared = {topic for topic, its in writers.items() if len(its) > 1}
    return _lay_out(line, dict(links), shared, with_topics and len(line) <= _MOST_SIDE_BY_SIDE)


def _lay_out(
    line: list[Box], links: dict[tuple[Box, Box], list[str]], shared: set[str], sideways: bool
) -> Diagram:
    def turned(a: float, b: float) -> tuple[float, float]:
        """From x and y to along and across, or back."""
        return (a, b) if sideways else (b, a)

    number = {box.processor: n for n, box in enumerate(line)}

    def span(link: tuple[Box, Box]) -> int:
        return abs(number[link[0].processor] - number[link[1].processor])

    drawn = [(a, b) for n, (a, b) in enumerate(links) if (b, a) not in list(links)[:n]]
    lanes = sorted((link for link in drawn if span(link) > 1), key=span)
    sizes = {box: turned(box.width, box.height) for link in (line, *links) for box in link}
    source_length, source_depth = turned(*_SOURCE_SIZE)
    sources = (len(lanes) + 1) * _LANE
    processors = sources + source_depth + _GAP
    outputs = processors + max(sizes[box][1] for box in line) + _GAP
    sides = {"source": sources, "processor": processors, "outputs": outputs}

    at: dict[Box, _Extent] = {}
    start = 0.0
    for processor in line:
        room = sizes[processor][0]
        for box, (length, depth) in sizes.items():
            if box.processor == processor.processor:
                first, near = start + (room - length) / 2, sides[box.kind]
                at[box] = _Extent(first, first + length, near, near + depth)
        start += room + _GAP

    def port(box: Box, lane: tuple[Box, Box]) -> float:
        """Beside the source, toward the other end. Longer lanes enclose shorter ones."""

        def onward(link: tuple[Box, Box]) -> bool:
            return max(link, key=line.index) != box

        together = [link for link in lanes if box in link and onward(link) == onward(lane)]
        room = (sizes[box][0] - source_length) / 2
        inset = room * (together.index(lane) + 1) / (len(together) + 1)
        return at[box].end - inset if onward(lane) else at[box].start + inset

    def route(tail: Box, head: Box, back: float) -> list[tuple[float, float]]:
        """It leaves room for arrowheads: `back` at its tail."""
        a, b = at[tail], at[head]
        if (link := (tail, head)) in lanes:
            out, into, lane = port(tail, link), port(head, link), lanes[::-1].index(link) * _LANE
            return [(out, a.near - back), (out, lane), (into, lane), (into, b.near - _TIP)]
        if not span(link):
            return [(a.middle, a.far), (b.middle, b.near - _TIP)]
        level = processors + HEAD / 2
        if a.start < b.start:
            return [(a.end + back, level), (b.start - _TIP, level)]
        return [(a.start - back, level), (b.end + _TIP, level)]

    def arrow(tail: Box, head: Box) -> Arrow:
        returning = links.get((head, tail), [])
        topics = links[tail, head] + returning
        own = [topic for topic in topics if topic not in shared or tail.kind == "source"]
        points = route(tail, head, _TIP if returning else 0)
        path = " ".join("{:.1f},{:.1f}".format(*turned(*point)) for point in points)
        return Arrow(topics, own, f"M{path}", bool(returning))

    def placed(box: Box) -> Box:
        x, y = turned(at[box].start, at[box].near)
        return box._replace(x=x, y=y)

    size = turned(start - _GAP, max(extent.far for extent in at.values()))
    return Diagram(*size, list(map(placed, at)), [arrow(*link) for link in drawn])
