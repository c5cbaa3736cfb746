"""Three characters in each of many servers: memory, and what a tick costs.

Usage: python -m benchmarks.many_servers [MESSAGES]
The default of 200 messages for each server fills its history.
"""

import asyncio
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.synthetic_chat import messages
from quarkmind.model.character import Character
from quarkmind.model.chat.events import Author, Join, Message, Place
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.record import HOUR, SECOND, Tick
from quarkmind.model.topic import Envelope
from quarkmind.runtime.embedded.live import Live
from quarkmind.runtime.embedded.session import open_live
from quarkmind.runtime.settings import Settings
from quarkmind.wall_clock import wall_clock

_CAST = [Character(name=name, voice="Friendly. " * 30) for name in ("Ada", "Eve", "Ivy")]


async def fill(live: Live, servers: int, each: int) -> None:
    start = wall_clock() + HOUR  # ahead of the wall clock, so that nothing falls due by itself
    for server in map(str, range(servers)):
        for member in _CAST:
            join = Join(at=start, server=server, character=member, user=member.name, mode="live")
            live.send(Envelope(EVENTS, server, Join.model_validate_json(join.to_json())))
    source = messages(servers * each)
    for number in range(each):
        for server in map(str, range(servers)):
            said = next(source)
            message = Message(
                at=start + number * 10 * SECOND,
                id=said["id"],
                channel=Place(id="2", name="general"),
                author=Author(id=said["author"]["id"], name=said["author"]["name"]),
                text=said["content"],
                mentions=[_CAST[number % 3].name] if number % 50 == 10 else [],
            )
            live.send(Envelope(EVENTS, server, message))
        for _ in range(servers):
            live.catch_up()
            await asyncio.sleep(0)
            if not live.busy:
                break


def microseconds(live: Live, tick: bool) -> float:
    times = []
    for _ in range(300):
        began = time.perf_counter()
        if tick:
            live.send(Envelope(EVENTS, "0", Tick(at=wall_clock())))
        live.catch_up()
        times.append((time.perf_counter() - began) * 1e6)
    return statistics.median(times)


async def main(each: int = 200) -> None:
    for servers in (10, 1000):
        with tempfile.TemporaryDirectory() as home, open_live(Settings(), Path(home), None) as live:
            await fill(live, servers, each)
            idle, due = microseconds(live, tick=False), microseconds(live, tick=True)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{servers:,} servers: {peak:.0f} MB at most;", end=" ")
        print(f"a turn with nothing due {idle:.0f} µs, with one tick and its commit {due:.0f} µs")


if __name__ == "__main__":
    asyncio.run(main(*map(int, sys.argv[1:])))
