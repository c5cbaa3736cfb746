"""Who is alive, timed by Redis: the check-ins of roles and bots, and each account's lease."""

import json
from collections.abc import Mapping
from typing import Literal

from quarkmind.stores.redis.tables import RedisStore
from quarkmind.wall_clock import wall_clock

_RENEW = """
local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return holder and 1 or 2
"""
_RELEASE = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end"
_RESULTS: tuple[Literal["refused", "kept", "taken"], ...] = ("refused", "kept", "taken")


class RedisCheckIns:
    def __init__(self, store: RedisStore) -> None:
        self._redis, self._hash = store.redis, f"{store.space}check-ins"

    async def write(self, states: Mapping[str, str | None]) -> None:
        now = await self._now()
        ahead = wall_clock() - now
        if given := {n: json.dumps([now, state, ahead]) for n, state in states.items() if state}:
            await self._redis.hset(self._hash, mapping=given)
        if gone := states.keys() - given.keys():
            await self._redis.hdel(self._hash, *gone)

    async def read(self) -> dict[str, tuple[str, int, int]]:
        """Each state, with its age and how far its writer's clock was ahead, in milliseconds."""
        stored, now = await self._redis.hgetall(self._hash), await self._now()
        return {
            name.decode(): (state, now - at, sum(ahead))
            for name, value in stored.items()
            for at, state, *ahead in [json.loads(value)]
        }

    async def _now(self) -> int:
        seconds, microseconds = await self._redis.time()
        return int(seconds * 1000 + microseconds // 1000)


class RedisLeases:
    """They expire by Redis's clock, so the gateways' clocks do not matter."""

    def __init__(self, store: RedisStore, seconds: float) -> None:
        self.seconds = seconds
        self._space = f"{store.space}gateway:"
        self._renew = store.redis.register_script(_RENEW)
        self._release = store.redis.register_script(_RELEASE)

    async def renew(self, name: str, holder: str) -> Literal["refused", "kept", "taken"]:
        result: int = await self._renew([self._space + name], [holder, int(self.seconds * 1000)])
        return _RESULTS[result]

    async def release(self, name: str, holder: str) -> None:
        await self._release([self._space + name], [holder])
