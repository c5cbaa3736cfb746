"""Running several endless tasks as one."""

import asyncio
import signal
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

_CLEAN_UP = 8  # seconds that a cancelled task is given before it is cancelled again


async def run_together(*work: Coroutine[Any, Any, object]) -> None:
    """When one ends, stop the rest, last first, and raise its error as it is, not in a group."""
    tasks = [asyncio.create_task(one) for one in work]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            task.result()
    finally:
        for task in reversed(tasks):
            # In Python 3.11 the clients of Kafka and Redis can swallow a cancellation.
            while task.cancel():
                await asyncio.wait([task], timeout=_CLEAN_UP)
            await asyncio.gather(task, return_exceptions=True)


def heed_cancellation() -> None:
    """Call it after Kafka's or Redis's client, which can swallow a cancellation in Python 3.11."""
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError


async def pause(seconds: float) -> None:
    """Sleep between two looks at something, unless the last one swallowed a cancellation."""
    heed_cancellation()
    await asyncio.sleep(seconds)


def run_until_stopped(work: Coroutine[Any, Any, None]) -> None:
    """Run to the end, or until Ctrl-C or SIGTERM cancels it and it has cleaned up."""

    async def cancellable() -> None:
        task = asyncio.ensure_future(work)
        with suppress(NotImplementedError):  # Windows
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        await task

    with suppress(KeyboardInterrupt, asyncio.CancelledError):
        asyncio.run(cancellable())
