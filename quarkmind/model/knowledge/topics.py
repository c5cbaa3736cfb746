"""The topics of knowledge."""

from quarkmind.model.knowledge.records import Found, Gap, KnowledgeEvent
from quarkmind.model.topic import Topic

# Documents and lookups share a topic, so that a lookup sees all that was published before it.
KNOWLEDGE_INPUT = Topic("knowledge.input", KnowledgeEvent, keyed_by="library")
FOUND = Topic("knowledge.found", Found, keyed_by="server")
GAPS = Topic("mind.gaps", Gap)
