"""Redis's append-only file keeps every deleted row until it is rewritten."""

import logging
from typing import NoReturn

from redis import RedisError, ResponseError

from quarkmind.model.record import HOUR
from quarkmind.runtime.supervision import pause
from quarkmind.stores.redis.tables import RedisStore
from quarkmind.wall_clock import wall_clock

log = logging.getLogger(__name__)

REWRITE_EVERY = 12 * HOUR
_LOOK_EVERY = 60  # seconds


async def rewrite_file(store: RedisStore) -> None:
    """Start a rewrite. One under way may have begun too early, so then the next look starts one."""
    try:
        await store.redis.bgrewriteaof()
    except ResponseError as error:
        if "in progress" in str(error):
            await store.redis.delete(_marker(store))
            return
        cause = {"cause": str(error)}
        log.warning("Redis refuses BGREWRITEAOF, so its file may keep erased words", extra=cause)
    await store.redis.set(_marker(store), wall_clock())


async def keep_rewriting(store: RedisStore) -> NoReturn:
    """Any worker may run this: they share the time of the last rewrite."""
    while True:
        try:
            if abs(wall_clock() - int(await store.redis.get(_marker(store)) or 0)) > REWRITE_EVERY:
                await rewrite_file(store)
        except RedisError as error:  # the work itself meets the outage too, and reports it
            log.debug("could not start a rewrite", extra={"cause": repr(error)})
        await pause(_LOOK_EVERY)


def _marker(store: RedisStore) -> str:
    return f"{store.space}rewritten"
