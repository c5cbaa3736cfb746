"""The knowledge processor: each character's documents, and search in them.

It is keyed by library, so that a character in a thousand servers holds its pages once.
"""

from quarkmind.model import llm
from quarkmind.model.knowledge.records import FOUND, KNOWLEDGE_INPUT, KNOWLEDGE_REPLIES, Found
from quarkmind.streams.processor import Deferred, Feature, Processor


def _features() -> list[Feature]:
    from quarkmind.operators.knowledge.embedding import embed_passages
    from quarkmind.operators.knowledge.library import answer_lookups, keep_documents

    return [keep_documents, answer_lookups, embed_passages]


KNOWLEDGE = Processor(
    "knowledge",
    Deferred(_features),
    reads=(KNOWLEDGE_INPUT, KNOWLEDGE_REPLIES),
    writes={Found: FOUND, llm.ModelRequest: llm.REQUESTS},
    seldom_used=True,
    built_in=True,
)
