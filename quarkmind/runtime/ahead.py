"""Does work in other processes, a little ahead of the one that takes its results in order."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from itertools import chain, islice
from threading import Thread
from typing import TypeVar

T = TypeVar("T")

_MOST_HELPERS = 2  # the taker is the slower part
_EACH_AHEAD = 4


def ahead(jobs: Iterable[Callable[[], T]]) -> Generator[T, None, None]:
    """The result of each job. Jobs must be pure, and they and their results must pickle.

    Call it from the main thread.
    """
    waiting, helpers = iter(jobs), min((os.cpu_count() or 1) - 1, _MOST_HELPERS)
    if not helpers:
        yield from (job() for job in waiting)
        return
    # A fork would inherit the home's lock, and locks that other threads hold.
    pool = ProcessPoolExecutor(helpers, multiprocessing.get_context("spawn"), _follow_parent)
    own = deque(islice(waiting, 2))  # done here, while the helpers start
    given, futures = deque[Callable[[], T]](), deque[Future[T]]()

    def top_up() -> None:
        for job in islice(waiting, helpers * _EACH_AHEAD - len(given)):
            given.append(job)
            futures.append(pool.submit(job))

    try:
        # The helpers inherit this, so Ctrl-C spares them while they start too.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            top_up()
        finally:
            signal.signal(signal.SIGINT, handler)
        while own:
            yield own.popleft()()
        while futures:
            yield futures.popleft().result()
            given.popleft()
            top_up()
    except BrokenExecutor:  # a helper was killed
        yield from (job() for job in chain(own, given, waiting))
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """Ctrl-C is the parent's to handle, and a helper ends with it, however it ends."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=wait, daemon=True).start()
