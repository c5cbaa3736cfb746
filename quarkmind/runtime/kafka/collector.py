"""Runs the garbage collector in short pauses."""

import asyncio
import gc

_EVERY = 0.1  # seconds
_FULL_EVERY = 6000  # of those


async def collect_in_short_pauses() -> None:
    """Collect the young objects often, and all objects every ten minutes, until cancelled.

    Python collects when allocations outnumber frees. A full cache frees a row for each that it
    takes, so left alone the whole of it would be young, and one pause would take 40 ms or more.
    """
    gc.freeze()
    gc.set_threshold(50_000, _FULL_EVERY)  # records and rows hold no cycles
    while True:
        for _ in range(_FULL_EVERY - 1):
            await asyncio.sleep(_EVERY)
            gc.collect(0)
        gc.collect()
