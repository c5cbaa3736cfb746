"""What running roles and bots last said of themselves, timed by Redis's clock."""

import json
from collections.abc import Mapping

from quarkmind.stores.redis.tables import RedisStore


class RedisCheckIns:
    def __init__(self, store: RedisStore) -> None:
        self._redis, self._hash = store.redis, f"{store.space}check-ins"

    async def write(self, states: Mapping[str, str | None]) -> None:
        now = await self._now()
        if given := {name: json.dumps([now, state]) for name, state in states.items() if state}:
            await self._redis.hset(self._hash, mapping=given)
        if gone := states.keys() - given.keys():
            await self._redis.hdel(self._hash, *gone)

    async def read(self) -> dict[str, tuple[str, int]]:
        """Each state, with its age in milliseconds."""
        stored, now = await self._redis.hgetall(self._hash), await self._now()
        return {
            name.decode(): (state, now - at)
            for name, value in stored.items()
            for at, state in [json.loads(value)]
        }

    async def _now(self) -> int:
        seconds, microseconds = await self._redis.time()
        return int(seconds * 1000 + microseconds // 1000)
