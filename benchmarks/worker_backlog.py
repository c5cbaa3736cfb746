"""A worker's peak memory and speed over a backlog of chat, and its CPU use once idle.

scripts/with-services python benchmarks/worker_backlog.py [--messages N] [--servers N] [ROLE...]
"""

import argparse
import asyncio
import json
import os
import random
import resource
import sys
import time

import psutil

from quarkmind.app.backend.protocol import open_backend, wait_until_drained
from quarkmind.app.deployed.settings import DeploymentSettings
from quarkmind.model.character import Character
from quarkmind.model.chat.events import Author, Join, Message, Place
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.topic import Envelope

START = 1_767_614_400_000
WORDS = "the build failed again after lunch so I am reading logs and drinking far more tea".split()  # noqa: SIM905
SECONDS_BETWEEN_MESSAGES = 5  # in each server
MENTIONING = 0.02
IDLE_SECONDS = 20


def backlog(messages, servers):
    chance = random.Random(1)
    places = [Place(id=str(n), name=f"channel-{n}") for n in range(3)]
    authors = [Author(id=str(n), name=f"user{n}") for n in range(100, 130)]
    keys = [f"history:{n}" for n in range(servers)]
    for key in keys:
        join = Join(at=START, server=key, character=Character(name="Ada"), user="1", mode="as")
        yield Envelope(EVENTS, key, join)
    for n in range(messages):
        message = Message(
            at=START + n * SECONDS_BETWEEN_MESSAGES * 1000 // servers,
            id=str(10**17 + n),
            channel=chance.choice(places),
            author=chance.choice(authors),
            text=" ".join(chance.choices(WORDS, k=chance.randint(3, 25))),
            mentions=("1",) if chance.random() < MENTIONING else (),
        )
        yield Envelope(EVENTS, chance.choice(keys), message)


async def measure(options):
    settings = DeploymentSettings(prefix=f"bench{os.getpid()}.")
    async with open_backend(settings) as backend:
        await backend.publish(backlog(options.messages, options.servers))
        variables = {"QUARKMIND_PREFIX": settings.prefix, "QUARKMIND_LOG_LEVEL": "warning"}
        command = [sys.executable, "-m", "quarkmind", "worker", *options.roles]
        worker, began = psutil.Popen(command, env=os.environ | variables), time.monotonic()
        try:
            while any(row.lag for row in await backend.lag() if row.topic == EVENTS.name):
                if worker.poll() is not None:
                    sys.exit("The worker has exited.")
                await asyncio.sleep(1)
            if not options.roles:
                await wait_until_drained(backend)
            seconds, cpu = time.monotonic() - began, sum(worker.cpu_times()[:2])
            await asyncio.sleep(3)
            worker.cpu_percent()
            await asyncio.sleep(IDLE_SECONDS)
            idle = worker.cpu_percent()
        finally:
            worker.terminate()
            worker.wait()
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return vars(options) | {
        "messages_a_second": round(options.messages / seconds),
        "cpu_microseconds_a_message": round(cpu / options.messages * 1e6),
        "peak_mb": round(peak * (1 if sys.platform == "darwin" else 1024) / 1e6),
        "idle_percent_of_a_core": idle,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("roles", nargs="*")
    parser.add_argument("--messages", type=int, default=1_000_000)
    parser.add_argument("--servers", type=int, default=1000)
    print(json.dumps(asyncio.run(measure(parser.parse_args()))))
