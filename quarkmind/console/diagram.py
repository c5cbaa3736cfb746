"""Where the boxes and arrows of the topology go. Graphviz lays them out; a template draws them."""

from collections import defaultdict
from functools import cache
from typing import Literal, NamedTuple, TypeAlias

from pygraphviz import AGraph

from quarkmind.model.topic import DEAD_LETTERS
from quarkmind.runtime.topology import wiring
from quarkmind.streams.installed import SOURCES

HEAD, ROW = 84, 17  # pixels, which are Graphviz's points
MOST_ROWS = 6
_INCH = 72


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


_Links: TypeAlias = dict[tuple[Box, Box], list[str]]
"""The topics that go from one box to another."""


@cache
def draw(with_topics: bool) -> Diagram:
    """Without topics, it fits a phone. Each processor shows its own dead letters."""
    width, wired = 196 if with_topics else 146, list(wiring())
    writers = defaultdict[str, list[str]](list)
    for one in wired:
        for topic in one["writes"]:
            writers[topic].append(one["processor"])
    del writers[DEAD_LETTERS.name]

    def box(kind: Literal["processor", "outputs"], name: str, topics: list[str]) -> Box:
        rows = min(len(topics), MOST_ROWS) * ROW + 10 if with_topics else 0
        return Box(
            kind, name, tuple(topics * with_topics), width, rows + HEAD * (kind != "outputs")
        )

    boxes = {one["processor"]: box("processor", one["processor"], one["reads"]) for one in wired}
    readers = {topic: boxes[one["processor"]] for one in wired for topic in one["reads"]}
    links: _Links = defaultdict(list)
    for topic, reader in readers.items():
        if topic in SOURCES or topic not in writers:
            links[Box("source", reader.processor, (), width - 20, 28), reader].append(topic)
    for name in boxes if with_topics else ():
        unread = [
            topic for topic, its in writers.items() if its[0] == name and topic not in readers
        ]
        readers |= dict.fromkeys(unread, box("outputs", name, unread))
    for topic, its in writers.items():
        for writer in its if topic in readers else ():
            if boxes[writer] != readers[topic]:
                links[boxes[writer], readers[topic]].append(topic)
    shared = {topic for topic, its in writers.items() if len(its) > 1}
    return _lay_out(dict(links), shared, wide=with_topics)


def _lay_out(links: _Links, shared: set[str], wide: bool) -> Diagram:
    spacing = {"nodesep": 0.5, "ranksep": 0.5} if wide else {"nodesep": 0.16, "ranksep": 0.4}
    graph = AGraph(directed=True, **spacing)
    names = {box: str(n) for n, box in enumerate(dict.fromkeys(x for link in links for x in link))}
    for box, name in names.items():
        size = {"width": box.width / _INCH, "height": box.height / _INCH}
        graph.add_node(name, shape="box", fixedsize=True, label="", **size)
    drawn = [(a, b) for n, (a, b) in enumerate(links) if (b, a) not in list(links)[:n]]
    for a, b in drawn:
        graph.add_edge(
            names[a], names[b], dir="both" if (b, a) in links else "forward", arrowsize=0.7
        )
    graph.layout("dot")
    width, height = map(float, graph.graph_attr["bb"].split(",")[2:])

    def point(text: str) -> tuple[float, float]:
        x, y = map(float, text.split(","))
        return x, round(height - y, 1)

    def placed(box: Box) -> Box:
        x, y = point(graph.get_node(names[box]).attr["pos"])
        return box._replace(x=round(x - box.width / 2, 1), y=round(y - box.height / 2, 1))

    def arrow(tail: Box, head: Box) -> Arrow:
        # The tips of its arrowheads come first, and then a Bézier curve.
        parts = graph.get_edge(names[tail], names[head]).attr["pos"].split()
        start, *curve = ("{},{}".format(*point(part)) for part in parts if part[0] not in "se")
        topics = links[tail, head] + links.get((head, tail), [])
        own = [topic for topic in topics if topic not in shared or tail.kind == "source"]
        return Arrow(topics, own, f"M{start} C{' '.join(curve)}", (head, tail) in links)

    return Diagram(width, height, list(map(placed, names)), [arrow(*link) for link in drawn])
