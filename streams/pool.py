"""The pool processor: one reply for each model request. It is keyed like the asker."""

from quarkmind.model import llm
from quarkmind.model.table import declaration_of
from quarkmind.operators.pool import PoolTables, hold_requests
from quarkmind.operators.tables.tombstones import keep_tombstones
from quarkmind.operators.tables.upkeep import apply_rules
from quarkmind.streams.processor import Processor


def with_pool(*askers: Processor) -> list[Processor]:
    """These processors, and a pool that answers each on the topic of replies that it reads."""
    askers = tuple(asker.wired for asker in askers if asker.name != "pool")
    replies = {asker.name: asker.replies for asker in askers if asker.replies}
    hold = hold_requests({name: topic.holds for name, topic in replies.items()}, llm.ANSWERS.holds)
    pool = Processor(
        "pool",
        [keep_tombstones, apply_rules, hold],
        reads=(llm.REQUESTS, llm.POOL_CONTROL),
        writes={topic.holds: topic for topic in (*replies.values(), llm.ANSWERS)},
        handed=(llm.ModelReply,),
        trusted=True,
        built_in=True,
    )
    return [*askers, pool]


PENDING = declaration_of(with_pool()[0].declared(PoolTables).pending)
"""The requests that are still to be answered."""
