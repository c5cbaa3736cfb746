import multiprocessing
import os
from functools import partial

import pytest

from quarkmind.runtime.ahead import ahead

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)


def test_results_keep_their_order_and_most_come_from_a_helper():
    assert list(ahead(partial(pow, n, 2) for n in range(20))) == [n * n for n in range(20)]
    assert list(ahead([os.getpid] * 20)).count(os.getpid()) == 2
    assert not multiprocessing.active_children()


def test_the_work_goes_on_when_a_helper_is_killed():
    results = ahead(partial(pow, n, 2) for n in range(30))
    first = [next(results) for _ in range(5)]
    for helper in multiprocessing.active_children():
        helper.kill()
        helper.join()
    assert [*first, *results] == [n * n for n in range(30)]
