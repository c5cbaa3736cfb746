"""Expiring leases, by which one gateway at a time runs each chat account."""

from typing import Literal

from quarkmind.stores.redis.tables import RedisStore

_RENEW = """
local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return holder and 1 or 2
"""
_RELEASE = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end"
_RESULTS: tuple[Literal["refused", "kept", "taken"], ...] = ("refused", "kept", "taken")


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
