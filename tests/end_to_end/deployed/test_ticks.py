"""Deadlines fall due promptly in a busy partition, and never ahead of a backlog."""

import asyncio

from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.record import MINUTE, Tick
from quarkmind.model.topic import Envelope
from quarkmind.wall_clock import wall_clock
from tests.support.traffic import join, message
from tests.support.waiting import until

FILLER = Envelope(EVENTS, "other", Tick(at=0))


def mention(key, number, at):
    return message(key, number, at=at, mentions=["ada"], ingested=at)


def ticked(deployment):
    events = deployment.values("chat.events")
    return {key for key in events if events[key][-1]["type"] == "tick"} - {FILLER.key}


def test_a_partition_that_keeps_up_wakes_without_a_tick_in_its_topic(deploy):
    deployment, keys = deploy(partitions=1), [f"live{n}" for n in range(20)]
    deployment.publish([join(key, wall_clock(), "live") for key in keys])
    deployment.worker("chat").ready()

    async def keep_busy(backend):
        for key in [*keys, *[None] * 50]:  # then for longer than the burst wait
            await backend.publish([mention(key, 1, wall_clock()) if key else FILLER])
            await asyncio.sleep(0.05)

    deployment.ask(keep_busy)
    until(lambda: len(deployment.values("chat.observations")) == len(keys))
    wakes = deployment.values("chat.observations")
    assert [[wake["asked"] for wake in wakes[key]] for key in keys] == [[["1"]]] * len(keys)
    assert ticked(deployment) < set(keys)


def test_a_deadline_waits_behind_a_backlog_that_holds_the_rest_of_its_burst(deploy):
    deployment, at = deploy(partitions=1), wall_clock() - MINUTE
    first, second = mention("live", 1, at), mention("live", 2, at + 1000)
    deployment.publish([join("live", at, "live"), first, *[FILLER] * 40_000, second])
    deployment.worker("chat")
    (wake,) = until(lambda: deployment.values("chat.observations"))["live"]
    assert wake["asked"] == ["1", "2"]
    assert ticked(deployment) == {"live"}
