"""From a live frame going in to the playbook's advice coming out.

python -m benchmarks.coach_latency
scripts/with-services python -m benchmarks.coach_latency

The first is embedded, on a home on disk. The second goes through Kafka, with a worker of its own.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from statistics import median, quantiles

from benchmarks.coach_practice import Series
from quarkmind.model.game.topics import ADVICE, FRAMES
from quarkmind.model.topic import Envelope
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.runtime.supervision import run_together
from quarkmind.services.game.links import open_link
from quarkmind.services.game.practice import Fixture
from quarkmind.wall_clock import wall_clock

GAMES = 10
_BETWEEN_SAMPLES = 0.05  # seconds; a live game's frames are ten times as far apart


def recorded(seed):
    """A practice game's frames, and the loops that prompt advice."""
    series = Series()
    frames = series.play(Fixture("coach", seed, "turtle", heard=False, limit=13_440))
    return frames, {advice.loop for advice in series.values("sc2.advice")}


async def measure(settings, seed, took):
    frames, prompting = recorded(seed)
    advised, last_heard, key = asyncio.Queue(), asyncio.Event(), f"player-{seed}"

    def hear(envelopes):
        last_heard.set()
        for envelope in envelopes:
            if envelope.topic is ADVICE:
                advised.put_nowait(time.perf_counter())

    async def send(link):
        for frame in frames:
            setup = frame.setup and frame.setup.but(live=True)
            if frame.loop in prompting:
                await settled()
            envelope = Envelope(FRAMES, key, frame.but(at=wall_clock(), setup=setup))
            began = time.perf_counter()
            await link.backend.publish([envelope])
            if setup:
                await asyncio.wait_for(last_heard.wait(), 60)
            if frame.loop in prompting:
                took.append(1000 * (await asyncio.wait_for(advised.get(), 30) - began))

    async def settled():
        """The frames before were sent far faster than a game sends them."""
        while last_heard.is_set():
            last_heard.clear()
            await asyncio.sleep(_BETWEEN_SAMPLES * (4 if settings.deployed else 1))

    async with open_link(settings, hear) as link:
        await run_together(link.run(key, frames[0].game), send(link))


@contextmanager
def system():
    if not os.environ.get("QUARKMIND_KAFKA"):
        with tempfile.TemporaryDirectory() as home:
            yield DeploymentSettings(home=home)
        return
    os.environ["QUARKMIND_PREFIX"] = f"latency-{uuid.uuid4().hex[:8]}."
    command = [sys.executable, "-m", "quarkmind", "worker", "game", "pool"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as worker:
        try:
            worker.stderr.readline()  # it has begun to set the deployment up
            time.sleep(15)
            yield DeploymentSettings()
        finally:
            worker.terminate()


def main(games):
    took = []
    with system() as settings:
        for seed in range(games):
            asyncio.run(measure(settings, seed, took))
    p99 = quantiles(took, n=100, method="inclusive")[-1]
    where = "through Kafka" if settings.deployed else "embedded"
    print(f"{len(took)} pieces of advice {where}: median {median(took):.1f} ms, p99 {p99:.1f} ms")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else GAMES)
