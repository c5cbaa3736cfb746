"""How many real-time games one `worker game` keeps up with, in short games and in long ones.

scripts/with-services python -m benchmarks.worker_games [--games N]

The sample game is given a frame on every loop, and many accounts play it side by side.
"""

import argparse
import asyncio
import json
from itertools import islice, pairwise

from benchmarks.rig import WORKER, open_rig
from quarkmind.model.game.topics import FRAMES
from quarkmind.model.topic import Envelope
from tests.support.game.account import sample_frames

_FRAMES_A_SECOND = 22.4
_SHORT = 1000  # loops
_BETWEEN = {"setup": None, "fresh": False, "losses": (), "kills": ()}


def every_loop():
    for frame, following in pairwise(envelope.value for envelope in sample_frames()):
        yield frame
        for loop in range(frame.loop + 1, following.loop):
            at = frame.at + int((loop - frame.loop) * 1000 / _FRAMES_A_SECOND)
            yield frame.but(loop=loop, at=at, **_BETWEEN)


async def measure(games, loops):
    payloads = [frame.to_json() for frame in islice(every_loop(), loops)]
    async with open_rig() as rig:
        await rig.backend.publish(
            Envelope(FRAMES, f"1-S2-1-{n}", None, p) for p in payloads for n in range(games)
        )
        rig.start([*WORKER, "game"])

        async def done():
            places = [("game", FRAMES.name, n) for n in range(rig.settings.partitions)]
            return sum(offset for offset, _ in await rig.store.progress(places))

        result = await rig.follow(done, games * len(payloads))
        if await rig.written("dead.letters"):
            raise SystemExit("Some frames were refused.")
    capacity = round(1e6 / result["cpu_us"] / _FRAMES_A_SECOND)
    return {"games": games, "loops": len(payloads), "games_a_core": capacity} | result


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=20, help="long ones; ten times as many short")
    games = parser.parse_args().games
    for case in ((games * 10, _SHORT), (games, _SHORT * 10)):
        print(json.dumps(asyncio.run(measure(*case))), flush=True)
