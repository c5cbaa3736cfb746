"""Has the pool give passages their vectors, a batch at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice

from reactivex import compose

from quarkmind.model.knowledge.records import EmbedWith, KnowledgeReply, Lookup, Passage, Publish
from quarkmind.model.llm import EMBED, ModelRequest, Priority, PromptPart
from quarkmind.operators.knowledge.tables import PASSAGES, Embedding, KnowledgeTables, Numbering
from quarkmind.operators.stage import Operator, on, stage

_BATCH = 32


@stage(emits=ModelRequest)
def embed_passages(tables: KnowledgeTables) -> Operator:
    """Ask for the vectors that are missing. Until they come, words find the passages.

    Keyed by library. Keeps how far it has got, so a restart repeats one batch at most. After a
    failed call it rests until the next lookup or document.
    """

    def choose(choice: EmbedWith) -> Iterator[ModelRequest]:
        state = tables.embedding.get(PASSAGES)
        if state and state.choice.model == choice.model:
            # Also frees a request whose reply was dead-lettered.
            tables.embedding[PASSAGES] = state.but(choice=choice, asked=())
        else:
            tables.embedding[PASSAGES] = Embedding(
                choice=choice, stale_to=_end(tables), requests=state.requests if state else 0
            )
        return ask(choice)

    def ask(cause: EmbedWith | Publish | Lookup | KnowledgeReply) -> Iterator[ModelRequest]:
        state = tables.embedding.get(PASSAGES)
        if not (state and state.choice.model) or state.asked or state.done_to == _end(tables):
            return
        batch = dict(islice(_without_vectors(tables, state), _BATCH))
        state = tables.embedding[PASSAGES] = state.but(
            done_to=min(batch, default=_end(tables)),
            asked=tuple(batch),
            requests=state.requests + 1,
        )
        if batch:
            texts = (passage.with_heading for passage in batch.values())
            request = embedding_request(state.choice, _request_id(state), cause.at, texts)
            yield request.but(sources=tuple(s for p in batch.values() for s in p.sources))

    def receive(reply: KnowledgeReply) -> Iterator[ModelRequest]:
        state, vectors = tables.embedding.get(PASSAGES), reply.text.split()
        if not (state and state.asked and reply.id == _request_id(state)):
            return
        if reply.failure or len(vectors) != len(state.asked):
            tables.embedding[PASSAGES] = state.but(asked=())
            return
        for number, vector in zip(state.asked, vectors, strict=True):
            if passage := tables.passages.get(name := f"{PASSAGES}/{number}"):
                tables.passages[name] = passage.but(vector=vector)
        tables.embedding[PASSAGES] = state.but(asked=(), done_to=state.asked[-1] + 1)
        yield from ask(reply)

    return compose(
        on(EmbedWith, choose), on(Publish, ask), on(Lookup, ask), on(KnowledgeReply, receive)
    )


def _without_vectors(tables: KnowledgeTables, state: Embedding) -> Iterator[tuple[int, Passage]]:
    for number in range(state.done_to, _end(tables)):
        passage = tables.passages.get(f"{PASSAGES}/{number}")
        if passage and (number < state.stale_to or not passage.vector):
            yield number, passage


def _end(tables: KnowledgeTables) -> int:
    return tables.numbering.get(PASSAGES, Numbering()).next


def _request_id(state: Embedding) -> str:
    return f"{state.choice.library}/{EMBED}-{state.requests}"


def embedding_request(
    choice: EmbedWith, request_id: str, at: int, texts: Iterable[str]
) -> ModelRequest:
    """For the knowledge processor, in the background, unless the caller changes that."""
    return ModelRequest(
        at=at,
        id=request_id,
        purpose=EMBED,
        priority=Priority.BACKGROUND,
        asker="knowledge",
        account=choice.account,
        budget=choice.budget,
        model=choice.model,
        prompt=tuple(PromptPart(role="user", content=text.strip() or "?") for text in texts),
        answer_schema={},
        max_tokens=0,
        stock="",
    )
