"""Channels between a deployment's processes, on Redis's publish and subscribe."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from quarkmind.model.tracing import Receive
from quarkmind.stores.redis.tables import RedisStore


class RedisChannels:
    def __init__(self, store: RedisStore) -> None:
        self._redis, self._space = store.redis, f"{store.space}taps:"

    async def send(self, channel: str, messages: list[bytes]) -> None:
        await self._redis.publish(self._space + channel, b"\n".join(messages))

    @asynccontextmanager
    async def listen(self, channel: str) -> AsyncIterator[Receive]:
        async with self._redis.pubsub(ignore_subscribe_messages=True) as subscription:
            await subscription.subscribe(self._space + channel)

            async def receive(seconds: float) -> list[bytes]:
                messages: list[bytes] = []
                while got := await subscription.get_message(timeout=0 if messages else seconds):
                    messages += got["data"].splitlines()
                return messages

            yield receive

    async def abandon(self, channel: str) -> None:
        """Redis keeps no message."""
