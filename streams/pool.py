"""The pool processor: one reply for each model request."""

from reactivex import Observable

from quarkmind.model import llm
from quarkmind.model.record import Record
from quarkmind.operators.expiry import clear_expired
from quarkmind.operators.pool import PoolTables, answer_each_request_once
from quarkmind.streams.processor import Processor


def pool(records: Observable[Record], tables: PoolTables) -> Observable[Record]:
    """Keyed like the asker. Holds each model request until its one reply."""
    return records.pipe(answer_each_request_once(tables), clear_expired(tables))


POOL = Processor(
    "pool",
    pool,
    PoolTables,
    reads=(llm.REQUESTS, llm.POOL_CONTROL),
    writes={
        llm.MindReply: llm.MIND_REPLIES,
        llm.GameReply: llm.GAME_REPLIES,
        llm.ChatReply: llm.CHAT_REPLIES,
        llm.KnowledgeReply: llm.KNOWLEDGE_REPLIES,
    },
    handed=(llm.ModelReply,),
    trusted=True,
)
