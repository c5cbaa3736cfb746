"""The knowledge processor: each character's documents, and search in them."""

from reactivex import Observable

from quarkmind.model import llm
from quarkmind.model.knowledge.records import Found
from quarkmind.model.knowledge.tables import KnowledgeTables
from quarkmind.model.knowledge.topics import FOUND, KNOWLEDGE_INPUT
from quarkmind.model.record import Record
from quarkmind.operators.knowledge.embedding import embed_passages
from quarkmind.operators.knowledge.library import answer_lookups, keep_documents
from quarkmind.streams.processor import Processor


def knowledge(records: Observable[Record], tables: KnowledgeTables) -> Observable[Record]:
    """Keyed by library, so that a character in a thousand servers holds its pages once."""
    return records.pipe(keep_documents(tables), answer_lookups(tables), embed_passages(tables))


KNOWLEDGE = Processor(
    "knowledge",
    knowledge,
    KnowledgeTables,
    reads=(KNOWLEDGE_INPUT, llm.KNOWLEDGE_REPLIES),
    writes={Found: FOUND, llm.ModelRequest: llm.REQUESTS},
)
