import json
import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarkmind.sinks.reports.charts import Series, chart, in_order, levels


@pytest.mark.parametrize(
    ("values", "low", "high", "expected"),
    [
        ([12, 25], 0, None, [0, 5, 10, 15, 20, 25]),
        ([1, 2], 0, None, [0, 1, 2]),
        ([0.3, 0.6], 0, 1, [0, 0.2, 0.4, 0.6, 0.8, 1]),
        ([0, 0], None, None, [0, 1]),
        ([], None, None, [0, 1]),
        ([-300, 850], None, None, [-500, 0, 500, 1000]),
    ],
)
def test_levels_are_round(values, low, high, expected):
    assert levels(values, low, high) == pytest.approx(expected)


@given(st.lists(st.floats(-1e7, 1e7).map(lambda value: round(value, 4)), min_size=1))
def test_a_few_levels_cover_any_values(values):
    found = levels(values, None, None)
    assert 2 <= len(found) <= 6
    assert found[0] - 1e-6 <= min(values) and max(values) <= found[-1] + 1e-6


def test_the_axis_of_bars_reaches_their_stacks_and_has_their_unit():
    series = [Series("a", [0.5, None]), Series("b", [0.75, 0.25])]
    page = chart("Cost", in_order("Day", ["1", "2"]), series, form="${:.2f}", bars=True)
    drawing = json.loads(unescape(re.search(r'drawing="(.*?)"', page)[1]))
    assert [label for _, label in drawing["levels"]] == ["$0", "$0.5", "$1", "$1.5"]
