"""The map of the system: each processor's pipeline, and the topics that join them."""

from reactivex import Observable

from quarkmind.app.game_pipeline import GAME
from quarkmind.app.processor import Processor
from quarkmind.model import llm
from quarkmind.model.record import Record
from quarkmind.operators.flow.pool import PoolTables, answer_each_request_once


def pool(records: Observable[Record], tables: PoolTables) -> Observable[Record]:
    return records.pipe(answer_each_request_once(tables))


POOL = Processor(
    "pool",
    pool,
    PoolTables,
    reads=(llm.REQUESTS, llm.POOL_CONTROL),
    writes={llm.MindReply: llm.MIND_REPLIES, llm.GameReply: llm.GAME_REPLIES},
)

PROCESSORS = (GAME, POOL)
