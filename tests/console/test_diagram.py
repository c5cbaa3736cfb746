import re
from itertools import combinations, pairwise

import pytest

from quarkmind.console import diagram
from quarkmind.runtime.topology import wiring


def with_plugins(count):
    """Each reads a topic of the chat's and one from outside, and asks the model."""
    own = [
        {
            "processor": f"own{n}",
            "reads": ["chat.actions", f"in{n}", "llm.answers"],
            "writes": ["llm.requests", f"out{n}"],
        }
        for n in range(count)
    ]
    return [*wiring(), *own]


def overlap(a, b):
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


@pytest.mark.parametrize("with_topics", [True, False])
@pytest.mark.parametrize("plugins", [0, 1, 4])
def test_nothing_covers_a_box_and_every_reader_gets_an_arrow(monkeypatch, plugins, with_topics):
    wired = with_plugins(plugins)
    monkeypatch.setattr(diagram, "wiring", lambda: wired)
    drawn = diagram.draw.__wrapped__(with_topics)
    boxes = [(b.x, b.y, b.x + b.width, b.y + b.height) for b in drawn.boxes]
    assert not any(overlap(a, b) for a, b in combinations(boxes, 2))
    assert all(0 <= b[0] < b[2] <= drawn.width and 0 <= b[1] < b[3] <= drawn.height for b in boxes)
    for arrow in drawn.arrows:
        points = [(float(x), float(y)) for x, y in re.findall(r"([\d.]+),([\d.]+)", arrow.path)]
        for (x0, y0), (x1, y1) in pairwise(points):
            line = min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)
            assert not any(overlap(line, box) for box in boxes), arrow
    carried = [topic for arrow in drawn.arrows for topic in arrow.topics]
    assert {topic for one in wired for topic in one["reads"]} <= set(carried)
    assert carried.count("llm.answers") == (plugins or with_topics)
