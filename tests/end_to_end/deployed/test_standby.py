"""Two gateways for one character, on real Redis, with the real discord.py client."""

import asyncio
import signal
from contextlib import aclosing

import pytest

from quarkmind.services.gateway.lease import Lease, LeaseLost
from quarkmind.stores.redis.liveness import RedisLeases
from quarkmind.stores.redis.tables import RedisStore
from tests.support.bot import bot_variables, write_character
from tests.support.discord_server import discord_server
from tests.support.waiting import until


def test_a_standby_takes_over_and_nothing_is_posted_twice(deploy, tmp_path):
    deployment, ada = deploy(partitions=1), write_character(tmp_path / "cast")
    with discord_server() as discord:
        discord.honours_nonces = False  # as after a few minutes

        def gateway():
            return deployment.worker("discord", "--character", ada, env=bot_variables(discord))

        deployment.worker()
        first = gateway()
        until(lambda: '"connected"' in first.log)
        second = gateway()
        until(lambda: "standing by" in second.log)
        assert second.ready().metric("quarkmind_gateway_active") == 0
        assert first.metric("quarkmind_gateway_active") == 1

        # Frozen between a post and the record of it.
        discord.after_post = lambda: first.send_signal(signal.SIGSTOP)
        asked = [discord.mention()]
        discord.answer_to(asked[0])
        discord.after_post = lambda: None
        asked.append(discord.mention("while nobody is listening", author=2))
        discord.answer_to(asked[1])
        first.send_signal(signal.SIGCONT)
        until(lambda: "standing by" in first.log)
        until(lambda: second.metric("quarkmind_gateway_connected") == 1)
        until(lambda: second.metric("quarkmind_mention_to_post_seconds_count") >= 1)

        second.stop()
        asked.append(discord.mention("after a clean stop", author=3))
        discord.answer_to(asked[2])
        first.ready().stop()

    assert [str(post["message_reference"]["message_id"]) for post in discord.posts] == asked
    assert "Traceback" not in first.log + second.log


def test_work_does_not_outlive_the_term_in_which_it_began(own_redis):
    async def run():
        async with aclosing(RedisStore(own_redis.url, "")) as store:
            began = []
            one, other = (
                Lease(RedisLeases(store, 60), "ada", lambda: began.append(1)) for _ in "12"
            )
            await one.acquire()
            term = one.term
            await one.confirm(term)

            await store.redis.flushall()  # as if it had expired
            await other.acquire()
            await other.release()
            with pytest.raises(LeaseLost):
                await one.confirm(term)
            await one.confirm(one.term)
            assert len(began) == 3

            await other.release()  # it is not the holder
            await one.confirm(one.term)

    asyncio.run(run())
