"""Has the pool give passages their vectors, a batch at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice

from reactivex import compose

from quarkmind.model.knowledge.records import EmbedWith, Lookup, Passage, Publish
from quarkmind.model.llm import EMBED, ModelReply, ModelRequest, Priority, PromptPart
from quarkmind.operators.durable.ask_model import Answered, Asking
from quarkmind.operators.knowledge.tables import (
    PASSAGES,
    Embedding,
    EmbeddingBatch,
    KnowledgeTables,
    Numbering,
)
from quarkmind.operators.stage import Operator, on, stage

_BATCH = 32


@stage(emits=ModelRequest)
def embed_passages(tables: KnowledgeTables) -> Operator:
    """Ask for the vectors that are missing. Until they come, words find the passages.

    Keyed by library. Keeps how far it has got, so a restart repeats one batch at most. After a
    failed call it rests until the next lookup or document.
    """

    batches = Asking(tables.embedding_batches)

    def choose(choice: EmbedWith) -> Iterator[ModelRequest]:
        state = tables.embedding.get(PASSAGES)
        batches.table.clear()  # which also frees a request whose reply was dead-lettered
        if state and state.choice.model == choice.model:
            tables.embedding[PASSAGES] = state.but(choice=choice)
        else:
            tables.embedding[PASSAGES] = Embedding(
                choice=choice, stale_to=_end(tables), requests=state.requests if state else 0
            )
        return ask(choice)

    def ask(cause: EmbedWith | Publish | Lookup | ModelReply) -> Iterator[ModelRequest]:
        state = tables.embedding.get(PASSAGES)
        if not (state and state.choice.model) or batches.table or state.done_to == _end(tables):
            return
        batch = dict(islice(_without_vectors(tables, state), _BATCH))
        state = tables.embedding[PASSAGES] = state.but(
            done_to=min(batch, default=_end(tables)),
            requests=state.requests + 1,
        )
        if batch:
            texts = (passage.with_heading for passage in batch.values())
            request = embedding_request(state.choice, _request_id(state), cause.at, texts)
            sources = tuple(s for p in batch.values() for s in p.sources)
            yield batches.ask(EmbeddingBatch(passages=tuple(batch)), request.but(sources=sources))

    def receive(answered: Answered[EmbeddingBatch, str]) -> Iterator[ModelRequest]:
        numbers, vectors = answered.record.passages, (answered.answer or "").split()
        if answered.reply and len(vectors) == len(numbers):
            for number, vector in zip(numbers, vectors, strict=True):
                if passage := tables.passages.get(name := f"{PASSAGES}/{number}"):
                    tables.passages[name] = passage.but(vector=vector)
            tables.embedding[PASSAGES] = tables.embedding[PASSAGES].but(done_to=numbers[-1] + 1)
            yield from ask(answered.reply)

    asks = (on(EmbedWith, choose), on(Publish, ask), on(Lookup, ask))
    return compose(*asks, batches.answers(), on(Answered, receive))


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
    """In the background, unless the caller changes that."""
    return ModelRequest(
        at=at,
        id=request_id,
        purpose=EMBED,
        priority=Priority.BACKGROUND,
        account=choice.account,
        budget=choice.budget,
        model=choice.model,
        prompt=tuple(PromptPart(role="user", content=text.strip() or "?") for text in texts),
        answer_schema={},
        max_tokens=0,
        stock="",
    )
